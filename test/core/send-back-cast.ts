import { simulate } from "../../client/testing/index.ts";
import { people } from "./cast.ts";

export const book = { name: "book", run: (_args, { visit }) => visit, compensate: () => {} };

export const start = (nodes, { vars, ...options } = {}) =>
  simulate(
    { name: "p", vars, nodes: { ...nodes, done: { type: "end", result: "{{ vars }}" } } },
    { people, tools: [book, { name: "mail" }], model: ({ node, visit }) => `${node}${visit}`, ...options },
  );

export const agent = (next, set) => ({ type: "agent", prompt: "Go", next, set });
export const tool = (name, next) => ({ type: "tool", tool: name, next });
export const human = (next, more, set) => ({
  type: "human",
  assignees: ["ann"],
  decisions: { ok: next, ...more },
  set,
});
export const split = (branches) => ({ type: "split", branches, join: "meet" });
export const waitingAt = (run) =>
  run
    .status()
    .tasks.map(({ node }) => node)
    .sort();
export const compensated = (run) => run.trace.compensations.map(({ result }) => result);
export const back = (run, from, to, more) =>
  run.send("routeBack", { task: run.task(from).id, to, actor: "ann", ...more });
export const adminBack = (run, to, more) => run.send("routeBack", { to, actor: "ops", ...more });

export const vars = { log: { initial: [], merge: "append" } };
export const logs = { log: "{{ vars.log + [output] }}" };
export const logOf = (run, branch) => run.context(branch).PROCESS.vars.log;
export const RETURN = { then: "return" };
