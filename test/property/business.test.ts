/** What a business cares about, under people who are out for themselves. `business/auditor.ts` has the assertions. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { play } from "./business/office.ts";
import { claims } from "./business/processes.ts";
import { PARAMETERS, Tally, TIMEOUT_MS } from "./settings.ts";

const KINDS = [
  ...["a write after an approval", "a write after a vote", "a compensation", "a write was named in the ending"],
  ...["node.kept", "tool.kept", "a second write was asked about"],
  ...["IRREVERSIBLE", "OUTCOME_UNKNOWN", "TOOL_FAILED"].map((code) => `incident ${code}`),
  ...["decide", "routeBack", "reassign", "retract", "message", "upgrade"].flatMap((name) => [
    `${name} accepted`,
    `${name} refused`,
  ]),
  ...["on withdraw", "on receipt", "on overdue"],
  ...["complete refused", "routeTo refused", "compensate accepted"],
  ...["completed", "completed_with_warnings", "failed", "cancelled"],
];

const cases = fc.record({
  claim: claims,
  starterRoles: fc.constantFrom([], ["finance"], ["finance", "admin"]),
  manager: fc.constantFrom("mgr", "mgr", "Mgr"),
  moves: fc.array(fc.maxSafeNat(), { minLength: 5, maxLength: 45, size: "max" }),
});

test("money moves only as approved, once, and nothing waits with nobody told", { timeout: TIMEOUT_MS }, async () => {
  const tally = new Tally();
  await fc.assert(
    fc.asyncProperty(fc.noBias(cases), (one) => play(one, tally)),
    PARAMETERS,
  );
  expect(tally.missing(KINDS)).toEqual([]);
});
