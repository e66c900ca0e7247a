import { expect, test } from "vitest";
import { Pace } from "../../workflows/shell/pace.ts";

test.each([
  ["no batch", [], 800],
  ["quick batches", [40, 170, 170], 800],
  ["one slow batch", [40, 9000], 800],
  ["two slow batches", [250, 400], 3000],
  ["an outage", [400, 3_600_000], 5000],
  ["a quick batch after slow ones", [400, 400, 40], 800],
])("the wait for more records after %s", (_, times, wait) => {
  const pace = new Pace();
  for (const ms of times) pace.note(ms);
  expect(pace.gatherMs).toBe(wait);
});
