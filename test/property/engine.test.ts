import fc from "fast-check";
import { expect, test } from "vitest";
import { play } from "./driver.ts";
import { blocks } from "./processes.ts";
import { CASES, PARAMETERS, Tally, TIMEOUT_MS } from "./settings.ts";

const KINDS = [
  "three splits deep",
  "a branch was skipped",
  "a branch lost the race",
  "wait all",
  "wait any",
  "wait 2",
  "a person settled a conflict",
  "an assignee, by node",
  "an assignee, by visit",
  "an admin, by node",
  "an admin, by visit",
  "a declared send-back",
  "within a branch",
  "from a branch to before the split",
  "from after the join into a branch",
  "to a sibling, refused",
  "to an earlier turn of a loop",
  "while steps run",
  "redo",
  "return",
  "retract",
  "reuse",
  "a decision was kept",
  "a write was kept",
  "a running write was awaited",
  "compensation",
  "context compared with the first entry",
  "recovery level 1",
  "recovery level 2",
  "a repeated command",
  "a late result",
  "a round trip",
  "a refusal changed nothing",
  "a late decision was refused",
];

const rarely = fc.constantFrom(false, false, false, true);
const cases = fc.record({
  body: blocks,
  moves: fc.array(fc.maxSafeNat(), { maxLength: 70, size: "max" }),
  // Each of these two serialises the state at every input, which is too slow to do in every case.
  watches: fc.constantFrom(null, null, null, null, null, "refusals", "refusals", "round trips"),
  folds: rarely,
  losesSnapshots: rarely,
});

test("nested processes agree with the model under any order of results, decisions and send-backs", {
  timeout: TIMEOUT_MS,
}, async () => {
  const tally = new Tally();
  await fc.assert(
    fc.asyncProperty(fc.noBias(cases), (one) => play(one, tally)),
    { ...PARAMETERS, numRuns: Math.ceil(CASES / 2) },
  );
  expect(tally.missing(KINDS)).toEqual([]);
});
