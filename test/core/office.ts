/** A small office for tests about approvals and money: its people, its tools, and short ways to write nodes. */
import { expect } from "vitest";
import { simulate } from "../../client/testing/index.ts";

const role = (...roles) => ({ roles });
export const people = {
  ann: role("staff"),
  mgr: role("manager"),
  cfo: role("cfo"),
  m1: role("finance"),
  m2: role("finance"),
  m3: role("finance"),
  bank: role("system"),
  ops: role("admin"),
  root: role("admin"),
};

/** `book` can be undone, and `pay` cannot. */
export const newTools = () => [
  { name: "book", run: (_args, { visit }) => visit, compensate: () => {} },
  { name: "pay", run: (_args, { visit }) => visit },
  { name: "look", risk: "read", run: () => "found" },
];

export const process = (nodes, top = {}) => ({ name: "p", ...top, nodes: { ...nodes, done: { type: "end" } } });

export const start = (nodes, { top, tools = [], ...options } = {}) =>
  simulate(process(nodes, top), {
    people,
    actor: "ann",
    tools: [...tools, ...newTools().filter(({ name }) => !tools.some((tool) => tool.name === name))],
    model: ({ node, visit }) => `${node}${visit}`,
    ...options,
  });

export const human = (assignees, decisions, more) => ({
  type: "human",
  assignees,
  decisions: typeof decisions === "string" || Array.isArray(decisions) ? { ok: decisions } : decisions,
  ...more,
});
export const tool = (name, args, next, more) => ({ type: "tool", tool: name, args, next, ...more });
export const agent = (next, more) => ({ type: "agent", prompt: "Go", next, ...more });

/** The arguments of each call of a tool. */
export const made = (run, name) => run.trace.toolCalls.filter(({ tool }) => tool === name).map(({ args }) => args);
export const undone = (run) => run.trace.compensations.map(({ args }) => args);
export const waiting = (run) =>
  run
    .status()
    .tasks.map(({ kind, node, details }) => (kind === "human" ? node : `${details.code ?? kind} at ${node}`))
    .sort();
export const warnings = (run) => run.status().warnings.map(({ code, node }) => `${code} at ${node}`);
export const kept = (run) => run.events.filter(({ type }) => /^node\.(kept|reused)/.test(type)).map(({ node }) => node);
export const forbidden = (text) => ({ ok: false, code: "FORBIDDEN", message: expect.stringContaining(text) });
