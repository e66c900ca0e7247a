import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { mapAtOnce } from "../../client/sdk/map-at-once.ts";

test("so many items run at once, and the results keep their order", async () => {
  let [running, most] = [0, 0];
  const results = await mapAtOnce([4, 1, 2, 1], 2, async (turns) => {
    most = Math.max(most, ++running);
    for (let turn = 0; turn < turns; turn++) await nextTurn();
    running--;
    return turns;
  });
  expect([results, most]).toEqual([[4, 1, 2, 1], 2]);
});

test("no item begins after one has failed", async () => {
  const begun = [];
  const mapping = mapAtOnce([1, 2, 3, 4], 2, async (item) => {
    begun.push(item);
    if (item === 1) throw new Error("down");
    await nextTurn();
  });
  await expect(mapping).rejects.toThrow("down");
  await nextTurn();
  expect(begun).toEqual([1, 2]);
});
