/** Compiled, never run: against the source by types.test.ts, and against the installed package by `test:install`. */
import {
  Documents,
  defineConfig,
  defineProcess,
  type HookEvent,
  type InstanceEvent,
  type Json,
  type JsonObject,
  Knowledge,
  type KnowledgeEntry,
  type ProcessInput,
  type ProcessResult,
  Records,
  Stepwell,
} from "stepwell";
import { simulate } from "stepwell/testing";
import { startWorkers } from "stepwell/workers";

type Same<A, B> = [A, B, 0] extends [B, A, 1 & A] ? false : [A, B] extends [B, A] ? true : false;
declare function holds<_Claim extends true>(): void;

const purchase = defineProcess({
  name: "purchase",
  system: { file: "desk.md" },
  input: {
    type: "object",
    required: ["request"],
    properties: { request: { type: "string" }, urgent: { type: "boolean", default: false } },
    additionalProperties: false,
  },
  vars: { risks: { initial: [], merge: "append" } },
  start: "extract",
  onError: [{ when: "visits.extract > 3", to: "failed" }, "refused"],
  nodes: {
    extract: {
      type: "agent",
      prompt: "Count the nodes.Then read: {{ input.request }} {{ input.nodes.first + 'see nodes.json' }}",
      output: { type: "object", required: ["amount"], properties: { amount: { type: "number" } } },
      tools: ["search", { name: "refund", bind: { when: "nodes.free" }, confirm: "user" }],
      onError: "incident",
      next: "checks",
    },
    checks: {
      type: "split",
      branches: { a: "legal", b: { when: "nodes.size() > 0", to: "on-hold" } },
      join: "checked",
    },
    legal: { type: "agent", reads: ["nodes.extract.amount"], prompt: "Risks?", next: "checked" },
    "on-hold": { type: "wait", message: "paid", timeout: "3d", onTimeout: { to: "checked" }, next: "checked" },
    checked: { type: "join", wait: "all", next: [{ when: 'nodes["on-hold"] != null', to: "review" }, { to: "talk" }] },
    talk: { type: "conversation", rooms: { order: { purpose: "Orders", topic: "Orders", next: "review" } } },
    review: {
      type: "human",
      assignees: ["role:finance"],
      escalate: { after: "1d", to: "role:cfo" },
      decisions: {
        approve: "done",
        revise: { back: "extract", max: 3, else: "refused" },
        reject: { to: "refused", form: { type: "object" } },
      },
    },
    done: {
      type: "end",
      result: {
        ok: true,
        amount: "{{ nodes.extract.amount }}",
        risks: "{{ nodes.legal }}",
        by: "{{nodes.review.by}}",
        note: "For {{ input.request }}",
        both: "{{ input.request }} {{ input.urgent }}",
        doubled: "{{ nodes.extract.amount * 2 }}",
      },
    },
    refused: { type: "end", result: { ok: false } },
    failed: { type: "end", error: "GAVE_UP" },
  },
});

holds<Same<ProcessInput<typeof purchase>, { request: string; urgent?: boolean }>>();
type Bought = { ok: true; amount: number; risks: string | null; by: string; note: string; both: Json; doubled: Json };
holds<Same<ProcessResult<typeof purchase>, Bought | { ok: false }>>();

const survey = defineProcess({
  name: "survey",
  extends: "task-tree",
  vars: { depth: { initial: 3 } },
  nodes: { plan: { tools: ["search"], next: "again" }, again: { extends: "work", system: null, next: "help" } },
});
const plain = defineProcess({ name: "plain", nodes: { done: { type: "end" } } });
holds<Same<ProcessResult<typeof plain>, null>>();

const config = defineConfig({ processes: [purchase, survey, plain] });
simulate(plain);
await (await startWorkers(config, { roles: ["tool"] })).stop();
const stepwell = await Stepwell.connect();
const records = new Records();
export const entries: KnowledgeEntry[] = (await new Knowledge(records).list()).items;
await new Documents(records).list();

const instance = await stepwell.start(purchase, { request: "12 laptops" }, { actor: "u1" });
await stepwell.start(plain);
await stepwell.start<{ id: string }>("purchase@3", { anything: 1 });
await records.start(purchase, { request: "12 laptops" });
await instance.nextTask("review");
await instance.routeBack({ to: 3, actor: "m1" });
const { result } = await stepwell.instanceOf(purchase, "po-1").result();
if (result.ok) result.amount.toFixed();

// An event's type gives its data's fields. Any other key, and any key of an event of any type, reads as JSON.
for await (const event of records.events("po-1")) {
  holds<Same<typeof event.data.anything | undefined, Json | undefined>>();
  const whole: JsonObject = event.data;
  if (event.data.decision === "approve" && whole.by) event.seq.toFixed();
  if (event.type === "task.opened") holds<Same<typeof event.data.assignees, string[]>>();
  if (event.type === "routed.back") holds<Same<typeof event.data.anything | undefined, Json | undefined>>();
  // @ts-expect-error
  if (event.type === "routed.back") event.data.to.toFixed();
}
export const outputs = (events: InstanceEvent[]): unknown[] => events.map(({ data }) => data.output);
const anyHook = ({ instanceId, type, data }: HookEvent): unknown => [instanceId, type, data.error, data.vars];
defineConfig({
  hooks: {
    beforeNode: ({ node, data }) => (node === "pay" && data.vars.frozen ? { refuse: "Frozen." } : undefined),
    onTaskOpened: ({ instanceId, data }) => [instanceId, data.assignees.join(), data.anything],
    onInstanceEnd: ({ data }) => [data.result, data.error, data.usage.cost.toFixed()],
    onError: anyHook,
    // @ts-expect-error
    onSendBack: ({ data }) => data.to.toFixed(),
  },
});
const simulated = await simulate(plain, { hooks: { onError: ({ data }) => [data.error.code, data.anything] } });
outputs(simulated.events);

// @ts-expect-error
result.amount;
// @ts-expect-error
await stepwell.start(purchase);
// @ts-expect-error
await stepwell.start(purchase, { request: 12 });
// @ts-expect-error
await stepwell.start(purchase, { request: "x", urgnt: true });
// @ts-expect-error
await records.start(purchase, {});
// @ts-expect-error
await instance.nextTask("reveiw");
// @ts-expect-error
await instance.decide({ node: "reveiw", decision: "approve", actor: "m1" });
// @ts-expect-error
await instance.routeTo({ to: "dne", actor: "m1" });
// @ts-expect-error
await instance.routeBack({ to: "extrct", actor: "m1" });
// @ts-expect-error
await instance.send("routeTo", { to: "dne", actor: "m1" });
// @ts-expect-error
await startWorkers(config, { roles: ["tools"] });
