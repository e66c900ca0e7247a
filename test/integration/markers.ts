/** A claim with a marker in each kind of text, and the people who have a part in it. */
export const PEOPLE = {
  claimant: { name: "Cleo Claimant", roles: ["handlers"] },
  handler: { name: "Hana Handler", roles: ["handlers"] },
  reviewer: { roles: ["reviewers"] },
  copied: {},
  bank: {},
  auditor: { roles: ["auditor"] },
  viewer: { roles: ["claims"] },
  builder: { roles: ["builder"] },
  stranger: { name: "Stan Stranger" },
  portal: {},
  ops: { roles: ["admin"] },
};

export const keyOf = (actor) => `key-of-${actor}`.padEnd(40, "0");
export const apiKeys = Object.keys(PEOPLE).map((actor) => ({ actor, key: keyOf(actor), actsFor: actor === "portal" }));

const mark = (name) => `MARK_${name}_`;
export const markersIn = (text) => [...new Set([...text.matchAll(/MARK_([a-zA-Z]+)_/g)].map(([, name]) => name))];
export const INPUT = { story: mark("input") };
export const SAID = Object.fromEntries(
  ["remark", "verdict", "form", "message", "chat", "rule", "document"].map((name) => [name, mark(name)]),
);

const claim = {
  name: "claim",
  system: mark("system"),
  access: { view: ["role:claims"], inspect: ["role:builder"] },
  vars: { secret: { initial: mark("variable") } },
  nodes: {
    draft: {
      type: "agent",
      prompt: `Draft ${mark("prompt")} {{ input.story }} {{ knowledge.fraud }}`,
      output: { type: "object", description: mark("schema"), properties: { text: { type: "string" } } },
      next: [{ when: `input.story == "${mark("guard")}"`, to: "refused" }, "score"],
    },
    score: { type: "tool", tool: "score", args: { model: mark("args") }, next: "flaky" },
    flaky: { type: "tool", tool: "flaky", retry: { attempts: 1 }, onError: "review", next: "review" },
    review: {
      type: "human",
      assignees: "role:reviewers",
      show: ["nodes.draft"],
      decisions: { ok: "check", revise: { back: "draft" } },
    },
    check: {
      type: "human",
      assignees: "role:handlers",
      cc: ["copied"],
      show: ["nodes.score.shown", "nodes.score.file"],
      form: { type: "object" },
      decisions: { ok: "paid", guarded: [{ when: `vars.secret.nothing == "${mark("guard")}"`, to: "paid" }, "paid"] },
    },
    paid: { type: "wait", message: "paid", from: "bank", next: "chat" },
    chat: {
      type: "conversation",
      timeout: "30d",
      onTimeout: "pay",
      rooms: {
        talk: {
          purpose: mark("room"),
          fields: { type: "object", required: ["iban"], properties: { iban: { type: "string" } } },
          confirm: false,
          next: "pay",
        },
      },
    },
    pay: { type: "call", process: "payout", input: { to: mark("childInput") }, label: mark("label"), next: "done" },
    done: { type: "end", result: mark("result") },
    refused: { type: "end" },
  },
};
const payout = {
  name: "payout",
  nodes: { done: { type: "end", result: mark("childResult"), warning: mark("childWarning") } },
};

const own = (decisions) => ({ type: "human", assignees: "{{ instance.startedBy }}", show: ["input"], decisions });
const screened = {
  name: "screened",
  nodes: {
    fill: own({ ok: "screen" }),
    screen: {
      type: "agent",
      prompt: "Go",
      next: [{ when: `visits.screen < 2 && output != "${mark("guard")}"`, back: "fill" }, "part"],
    },
    part: { type: "call", process: "part", onError: "done", next: "done" },
    done: { type: "end" },
  },
};
const part = {
  name: "part",
  nodes: { veto: { type: "human", assignees: "reviewer", decisions: { ok: "done" } }, done: { type: "end" } },
};

export const config = {
  processes: [claim, payout, screened, part],
  people: PEOPLE,
  auth: { apiKeys },
  script: ({ messages }) =>
    messages[0].content.includes("talk")
      ? { offTopic: false, fields: { iban: mark("chat") } }
      : { text: mark("draft") },
  tools: [
    {
      name: "score",
      risk: "read",
      async run(_args, { files, warn }) {
        warn(mark("CODE"), mark("warning"));
        await files.write("notes.txt", mark("file"));
        return {
          hidden: mark("output"),
          shown: mark("shown"),
          file: await files.write("shown.txt", mark("shownFile")),
        };
      },
    },
    { name: "flaky", risk: "read", run: () => Promise.reject(new Error(mark("error"))) },
  ],
};
