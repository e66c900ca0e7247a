import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../workflows/contract/limits.ts";
import { parseDefinition } from "../../workflows/definition/checker/parse.ts";

const step = (next) => ({ type: "agent", prompt: "Go", next });
const either = (one, other) => step([{ when: "input.x", ...one }, other]);
const fork = (branches, join = "meet") => ({ type: "split", branches, join });
const meet = (wait) => ({ type: "join", wait, next: "done" });

const region = {
  first: step("fork"),
  fork: fork({ a: "a", b: "b" }),
  a: step("meet"),
  b: step("meet"),
  meet: meet(),
  done: { type: "end" },
};

function findingsOf(changes, top) {
  const { problems = [] } = parseDefinition(
    { name: "p", ...top, nodes: { ...region, ...changes } },
    { limits: DEFAULT_LIMITS },
  );
  return problems.map(({ path, message }) => `${path.join(".")} ${message}`);
}

test.each([
  ["a plain region", {}],
  ["a loop within a branch", { a: either({ to: "a" }, "meet") }],
  ["a loop around a region", { meet: { type: "join", next: [{ when: "input.x", to: "fork" }, "done"] } }],
  ["a branch that may end the instance", { a: either({ to: "done" }, "meet") }],
  ["a branch that can only end the instance, in a race", { a: step("done"), meet: meet("any") }],
  [
    "a conditional branch that can only end the instance",
    { fork: fork({ a: { when: "input.x", to: "a" }, b: "b" }), a: step("done") },
  ],
  ["a send-back out of a branch", { a: either({ back: "first" }, "meet") }],
  ["a send-back into a branch", { meet: { type: "join", next: [{ when: "input.x", back: "a" }, "done"] } }],
])("accepts %s", (_name, changes) => {
  expect(findingsOf(changes)).toEqual([]);
});

test.each([
  ["a node that nothing leads to", { stray: step("done") }, /^nodes.stray cannot be reached from the start, "first"/],
  [
    "a loop with no way out",
    { a: either({ to: "trap" }, "meet"), trap: step("trap") },
    /^nodes.trap has no way to an end. Path: first -> fork -> a -> trap$/,
  ],
  [
    "an edge into a sibling",
    { a: step("b") },
    /from "a" in branch "a" of "fork" to "b", which is in branch "b" .* Path: first -> fork -> a -> b. Other path: first -> fork -> b$/,
  ],
  [
    "an edge out of a branch",
    { a: either({ to: "first" }, "meet") },
    /to "first", which is in the top level.* Path: first -> fork -> a -> first/,
  ],
  [
    "an edge around the split to its join",
    { first: either({ to: "meet" }, "fork") },
    /to "meet", .* could fire twice or starve. Path: first -> meet$/,
  ],
  [
    "an edge from an inner branch to the outer join",
    { a: fork({ x: "x", y: "inner" }, "inner"), x: step("meet"), inner: { type: "join", next: "meet" } },
    /from "x" in branch "x" of "a" to "meet".* Path: first -> fork -> a -> x -> meet$/,
  ],
  [
    "a join that waits for a branch that never comes",
    { a: step("done") },
    /^nodes.meet can never fire: branch "a" of "fork" .* Path: first -> fork -> a$/,
  ],
  [
    "a join that waits for more branches than can come",
    { a: step({ back: "first" }), meet: meet(2) },
    /^nodes.meet can never fire: branch "a" of "fork" .* Path: first -> fork -> a$/,
  ],
  [
    "a join that waits for more branches than are sure to start",
    { meet: meet(3) },
    /^nodes.meet.wait is 3, but only 2 of the branches of "fork" .* Path: first -> fork$/,
  ],
  ["a split whose join is not one", { meet: step("done") }, /^nodes.fork.join names "meet", which is not a join/],
  ["a join that two splits share", { a: fork({ x: "meet" }) }, /^nodes.a.join "meet" already joins "fork"/],
  [
    "a join without a split",
    { first: step("lone"), lone: { type: "join", next: "fork" } },
    /^nodes.lone is a join that no split names/,
  ],
  [
    "a send-back into a sibling",
    { a: either({ back: "b" }, "meet") },
    /sibling branch, branch "b" of "fork". Path: first -> fork -> a$/,
  ],
  [
    "a send-back to a later node",
    { first: either({ back: "a" }, "fork") },
    /names "a", which cannot have run before "first". Path: first$/,
  ],
  [
    "a return to the sender itself",
    { a: either({ back: "a", then: "return" }, "meet") },
    /cannot return from "a" to itself.* Path: first -> fork -> a$/,
  ],
])("refuses %s, and says where", (_name, changes, finding) => {
  expect(findingsOf(changes)).toEqual([expect.stringMatching(finding)]);
});

test("refuses a join as the start", () => {
  expect(findingsOf({}, { start: "meet" })).toEqual(["nodes.meet is a join, and cannot be the start"]);
});

test("shortens a long path to its two ends", () => {
  const chain = Array.from({ length: 30 }, (_, at) => [`n${at}`, either({ to: `n${at + 1}` }, "meet")]);
  expect(findingsOf({ a: step("n0"), ...Object.fromEntries(chain), n30: step("n30") })).toEqual([
    expect.stringMatching(/Path: first -> fork -> a -> … -> n21 -> .* -> n30$/),
  ]);
});
