import { expect, test } from "vitest";
import { Turns } from "../../client/sdk/turns.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";

test("commands that wait behind one that got no answer fail with it, unsent, and another instance's do not", async () => {
  const turns = new Turns();
  let sent = 0;
  const silence = async () => {
    sent++;
    throw new StepwellError("UNAVAILABLE", "It did not answer in time.", { cause: new Error("Deadline exceeded") });
  };
  const all = Array.from({ length: 1010 }, () => turns.take("one", silence).catch(({ code }) => code));
  expect(await turns.take("other", async () => "answered")).toBe("answered");
  expect(await Promise.all(all)).toEqual([...Array(1008).fill("UNAVAILABLE"), "BUSY", "BUSY"]);
  expect(sent).toBe(8);
  expect(await turns.take("one", async () => "answered")).toBe("answered");
});
