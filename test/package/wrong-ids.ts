/** Every place in a definition that names a node. `ID` stands for the name. */

const agent = (keys) => ({ type: "agent", prompt: "Go", next: "done", ...keys });
const human = (keys) => ({ type: "human", assignees: "anyone", decisions: { ok: "done" }, ...keys });
const split = (keys) => ({ type: "split", branches: { one: "done" }, join: "done", ...keys });
const talk = (keys, room = {}) => ({ type: "conversation", rooms: { one: { purpose: "All", ...room } }, ...keys });

const ROUTES = [
  "ID",
  { to: "ID" },
  { back: "ID" },
  { back: "done", max: 1, else: "ID" },
  [{ when: "true", to: "ID" }, "done"],
  [{ when: "true", to: "done" }, "ID"],
  [{ when: "visits.ID > 1", to: "done" }, "done"],
];

const NODES = [
  ...ROUTES.flatMap((route) => [agent({ next: route }), human({ decisions: { ok: "done", no: route } })]),
  agent({ onError: "ID" }),
  agent({ onError: { back: "ID" } }),
  { type: "tool", tool: "t", next: "ID" },
  { type: "call", process: "p", next: "ID" },
  { type: "choice", next: "ID" },
  { type: "join", next: "ID" },
  { type: "wait", for: "1s", next: "ID" },
  { type: "wait", message: "m", timeout: "1s", onTimeout: "ID", next: "done" },
  human({ onTimeout: { to: "ID" } }),
  split({ join: "ID" }),
  split({ branches: { one: "ID" } }),
  split({ branches: { one: { when: "true", to: "ID" } } }),
  split({ branches: { title: { when: "nodes.ID.ok", to: "done" } } }),
  talk({ onTimeout: "ID" }),
  talk({}, { next: "ID" }),
  talk({ shared: ["nodes.ID.name"] }),
  agent({ prompt: "One {{ input.a }}, two {{ size(nodes.ID) }}" }),
  agent({ prompt: `${"A long prompt. ".repeat(300)}{{ 'a' + nodes["ID"].text }}` }),
  agent({ reads: ["nodes.ID"] }),
  agent({ attach: "nodes.ID.file" }),
  agent({ forEach: "nodes.ID.items" }),
  agent({ check: [{ that: "output != nodes.?ID.orValue(1)" }] }),
  agent({ set: { output: "{{ visits.ID }}" } }),
  agent({ tools: [{ name: "t", bind: { a: ["{{ nodes.ID }}"] } }] }),
  human({ show: ["input.a", "nodes.ID"] }),
  { type: "tool", tool: "t", args: { title: "{{nodes.ID}}" }, next: "done" },
  { type: "end", result: "{{ nodes.ID.a }}" },
];

const nodes = { done: { type: "end" } };
const PLACES = [
  { start: "ID", nodes },
  { onError: "ID", nodes },
  { onError: [{ when: "visits.ID > 1", to: "done" }, "done"], nodes },
  ...NODES.map((first) => ({ nodes: { first, ...nodes } })),
  { extends: "task-tree", start: "ID" },
  { extends: "task-tree", nodes: { plan: { next: "ID" } } },
  { extends: "task-tree", nodes: { plan: { prompt: "{{ nodes.ID }}" } } },
  { extends: "task-tree", nodes: { more: { extends: "ID" } } },
  { extends: "task-tree", nodes: { ID: { title: "A change to a node that the pattern has" } } },
];

export function call(definition) {
  return `defineProcess(${JSON.stringify({ name: "p", ...definition })});`;
}

/** One call for each place, and so for each line after the first. */
export function callsNaming(id) {
  const calls = PLACES.map((place) => call(place).replace(/\bID\b/, id));
  return ['import { defineProcess } from "stepwell";', ...calls].join("\n");
}
