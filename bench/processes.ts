/** The definitions that the benchmarks of the engine run. */
import type { DefinitionSource } from "../client/index.ts";

type Nodes = Extract<DefinitionSource, { nodes: unknown }>["nodes"];

export const GATEWAYS = 100;
export const REVIEW = { steps: 12, dependent: 2, rounds: 2 };

const done = { type: "end" } as const;
const WORK = {
  tool: { type: "tool", tool: "work", args: "{{ working.previous }}" },
  local: { type: "tool", tool: "localWork", args: "{{ working.previous }}" },
  // It sends what the bare loop sends. The next adds the default layers, with summaries of HISTORY.
  agent: { type: "agent", prompt: "Go on from here: {{ working.previous }}", reads: [] as string[] },
  layered: { type: "agent", prompt: "Go on from here: {{ working.previous }}" },
} as const;

function looping(kind: keyof typeof WORK, then: string): Nodes[string] {
  return { ...WORK[kind], maxVisits: 1_000_000, next: [{ when: "visits.work < input.steps", to: "work" }, then] };
}

function asking(then: string): Nodes[string] {
  return { type: "human", assignees: ["ann"], decisions: { approve: then } };
}

function chain(prefix: string, length: number, then: string, node: (at: number, next: string) => Nodes[string]): Nodes {
  const next = (at: number): string => (at + 1 < length ? `${prefix}${at + 1}` : then);
  return Object.fromEntries(Array.from({ length }, (_, at) => [`${prefix}${at}`, node(at, next(at))]));
}

function gateways(count: number): DefinitionSource {
  const nodes = chain("gate", count, "done", (at, next) => ({
    type: "choice",
    next: [{ when: `input.n > ${at}`, to: next }, "done"],
  }));
  return { name: `gateways${count}`, nodes: { ...nodes, done } };
}

function reviewed({ steps, dependent }: typeof REVIEW): DefinitionSource {
  const nodes = chain("step", steps, "review", (at, next) =>
    at === 0
      ? { type: "agent", prompt: "Step 0", next }
      : { type: "agent", prompt: `Step ${at}`, reads: [at <= dependent ? "nodes.step0" : "input"], next },
  );
  const decisions = { approve: "done", revise: { back: "step0" } };
  // The peer writes no summaries of HISTORY either. They would add a call to each round.
  return {
    name: "reviewed",
    context: { summarize: false },
    nodes: { ...nodes, review: { type: "human", assignees: ["ann"], decisions }, done },
  };
}

export const PROCESSES: DefinitionSource[] = [
  ...(["tool", "local", "agent", "layered"] as const).map((kind) => ({
    name: `${kind}Loop`,
    nodes: { work: looping(kind, "done"), done },
  })),
  gateways(0),
  gateways(GATEWAYS),
  reviewed(REVIEW),
  { name: "longWay", nodes: { first: asking("work"), work: looping("local", "last"), last: asking("done"), done } },
  { name: "mailbox", nodes: { ask: asking("read"), read: { type: "wait", message: "note", next: "done" }, done } },
  { name: "approval", nodes: { ask: asking("done"), done: { type: "end", result: "{{ nodes.ask.by }}" } } },
  {
    name: "parent",
    nodes: {
      fork: { type: "split", branches: { child: "child", loop: "work" }, join: "joined" },
      child: { type: "call", process: "approval", next: "joined" },
      work: looping("tool", "joined"),
      joined: { type: "join", next: "done" },
      done: { type: "end", result: ["{{ visits.work }}", "{{ nodes.child }}"] },
    },
  },
];
