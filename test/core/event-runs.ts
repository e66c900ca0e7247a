/** Small runs that between them emit every type of event that the simulator can. Each gives its simulation. */
import { simulate } from "../../client/testing/index.ts";
import { triage } from "../learning/desk.ts";
import { calling, people } from "./cast.ts";

const fails = () => {
  throw Object.assign(new Error("It broke."), { nonRetryable: true });
};
const tools = [
  { name: "book", run: () => ({ id: 1 }), compensate: () => undefined },
  { name: "broken", risk: "read", run: fails },
];

async function sendBacks() {
  const run = await simulate(
    `
name: order
nodes:
  draft: { type: agent, prompt: Draft, next: book }
  book: { type: tool, tool: book, next: note }
  note: { type: agent, prompt: Note, reads: [input], next: review }
  review: { type: human, assignees: [ann], decisions: { approve: done } }
  done: { type: end }`,
    { people, tools, answers: { draft: ["one", "two"], note: ["noted"] }, hooks: { onSendBack: fails } },
  );
  await run.send("routeBack", { to: "book", actor: "ops", comment: "Again." });
  await run.send("routeBack", { to: "draft", actor: "ops", then: "return" });
  await run.send("pause", { actor: "ops", commandId: "c1" });
  await run.send("resume", { actor: "ops" });
  await run.send("pause", { actor: "dan" });
  await run.send("routeTo", { to: "done", actor: "ops" });
  return run;
}

async function vote() {
  const run = await simulate(
    `
name: vote
nodes:
  review:
    type: human
    assignees: [ann, bob]
    rule: all
    remind: { after: 1h }
    escalate: { after: 2h, to: dan }
    decisions: { approve: done, reject: done }
  done: { type: end }`,
    { people },
  );
  const task = run.task().id;
  await run.decide("review", "approve", "ann");
  await run.send("retract", { task, actor: "ann" });
  await run.send("reassign", { task, actor: "bob", mode: "delegate", to: "cat" });
  await run.decide("review", "approve", "cat", { comment: "Fine by me." });
  await run.wait("3h");
  await run.decide("review", "approve", "dan");
  return run;
}

async function tree() {
  const child = `
name: child
nodes:
  ask: { type: human, assignees: [ann], decisions: { approve: work } }
  work: { type: tool, tool: book, next: done }
  done: { type: end }`;
  const run = await simulate(
    `
name: parent
nodes:
  call: { type: call, process: child, label: The child, next: each }
  each: { type: tool, tool: book, forEach: "[1, 2]", label: "Item {{ item }}", next: failing }
  failing: { type: tool, tool: broken, forEach: "[1]", onItemError: collect, next: last }
  last: { type: tool, tool: broken, onError: failed, next: failed }
  failed: { type: end, error: GAVE_UP }`,
    { people, tools, processes: [child], hold: ["work"] },
  );
  await run.send("decide", { task: run.task().id, decision: "approve", actor: "ann" });
  await run.release();
  return run;
}

async function race() {
  const definition = (prompt) => `
name: race
nodes:
  fork: { type: split, branches: { fast: fast, slow: slow }, join: first }
  fast: { type: agent, prompt: Go, next: first }
  slow: { type: wait, message: go, match: "message.text == 'Now'", next: first }
  first: { type: join, wait: any, next: last }
  last: { type: human, assignees: [ann], decisions: { approve: after } }
  after: { type: agent, prompt: ${prompt}, next: done }
  done: { type: end }`;
  const run = await simulate(definition("Before"), {
    people,
    model: () => "ok",
    processes: [definition("After")],
    hold: ["fast"],
    limits: { earlyMessages: 1 },
  });
  await run.send("message", { actor: "ops", text: "Not yet" });
  await run.send("message", { actor: "ops", text: "Nor yet" });
  await run.release();
  await run.send("upgrade", { actor: "ops" });
  await run.cancel();
  return run;
}

function learning() {
  return simulate(
    `
name: learn
context: { historyTokens: 200, summarize: true }
nodes:
  look:
    type: agent
    prompt: Look
    tools: [book, broken]
    knowledge: { keys: [colour] }
    learn: [{ key: size, value: large }]
    next: [{ when: "visits.look < 8", to: look }, done]
  done: { type: end }`,
    {
      tools,
      knowledge: [{ key: "colour", value: "red" }],
      answers: { look: [calling(["book", {}], ["broken", {}]), "A long answer. ".repeat(20)] },
      summarize: () => "It looked.",
    },
  );
}

async function conversation() {
  const run = await simulate(
    `
name: talk
nodes:
  chat: { type: conversation, say: Hello, rooms: { order: { purpose: Orders, topic: Tea, next: done } } }
  done: { type: end }`,
    { people, actor: "ann", model: () => "Ordered." },
  );
  await run.send("message", { actor: "ann", text: "One tea, please." });
  return run;
}

async function leftStanding() {
  const run = await simulate(
    `
name: left
nodes:
  fork: { type: split, branches: { a: a, b: b }, join: meet }
  a: { type: choice, set: { x: 1 }, next: meet }
  b: { type: choice, set: { x: 2 }, next: meet }
  meet: { type: join, next: mail }
  mail: { type: tool, tool: mail, args: "{{ vars.x }}", next: review }
  review: { type: human, assignees: ann, decisions: { ok: done } }
  done: { type: end }`,
    { people, tools: [{ name: "mail" }] },
  );
  await run.decide("mail", "resolve", "ops", { data: { x: 1 } });
  await run.send("routeBack", { actor: "ops", to: "mail", force: true });
  await run.decide("mail", "resolve", "ops", { data: { x: 1 } });
  await run.decide("mail", "keepEarlier", "ops");
  return run;
}

function table() {
  return simulate(`
name: table
key: "{{ 7 }}"
title: Sizes
index: { size: "{{ nodes.band.size }}" }
nodes:
  band: { type: table, inputs: { n: 1 }, rules: [{ n: "-", size: any }], next: done }
  done: { type: end }`);
}

function handler() {
  return simulate(`
name: handler
on: { late: { after: 2020-01-01, set: { late: true }, to: done } }
nodes:
  review: { type: human, assignees: ann, decisions: { ok: done } }
  done: { type: end }`);
}

const unattended = () =>
  simulate(triage(), { input: { text: "Hello" }, answers: { classify: [{ team: "a" }] }, unattended: ["check"] });

export const RUNS = [unattended, handler, table, leftStanding, sendBacks, vote, tree, race, learning, conversation];
