/** The whole engine in this process, on a namespace and stores of its own. */
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, expect, vi } from "vitest";
import { startStack } from "../../client/hosting/stack.ts";
import { allEvents } from "../../client/testing/scenarios/live.ts";
import { startScriptedModel } from "../../client/testing/scripted/scripted-model.ts";
import { configure } from "../../infra/config/configuration.ts";
import { runsOf } from "./history.ts";
import {
  freshBucket,
  freshDatabaseUrl,
  freshNamespace,
  freshPgliteDir,
  hasRealStores,
  tempDir,
  temporalAddress,
} from "./services.ts";

export const MODEL_KEY = "sk-very-secret-model-key";
export const people = { ann: { roles: ["finance"] }, bob: { roles: ["finance"] }, eve: {}, ops: { roles: ["admin"] } };

/** `config` is a configuration, with `script` for its model. The stores are the real ones where those are running. */
export async function startEngine(
  { script, ...config },
  { real = hasRealStores, searchAttributes = true, ...options } = {},
) {
  const data = tempDir();
  if (!real) await rename(await freshPgliteDir({ migrated: true }), join(data, "database"));
  const stores = real ? { database: { url: await freshDatabaseUrl({ migrated: true }) }, s3: freshBucket() } : {};
  const temporal = { address: temporalAddress(), namespace: await freshNamespace({ searchAttributes }) };
  const model = await startScriptedModel(script ?? (() => "fine"));
  const models = { default: { baseURL: model.baseURL, apiKey: MODEL_KEY } };
  const configuration = configure({ people, models, temporal, ...stores, ...config }, data, undefined, {});
  const stack = await startStack(configuration, { data, port: 0, logLevel: "error", notify: () => {}, ...options });
  const { stepwell, records } = stack;
  return {
    ...stack,
    configuration,
    start: (process, input?, options?) => stepwell.start(process, input, options),
    /** As a client that imports nothing of ours would. */
    startRaw: (workflowId, ...args) =>
      stepwell.temporal.workflow.start("process", { workflowId, taskQueue: "stepwell", args }),
    workflow: ({ id }) => stepwell.temporal.workflow.getHandle(id),
    runs: ({ id }) => runsOf(stepwell.temporal, id),
    events: ({ id }) => allEvents(records, id),
    row: async ({ id }) =>
      (await stack.stores.database.query("select * from instances where id = $1 order by number desc", [id]))[0],
    sql: (text, ...params) => stack.stores.database.query(text, params),
    async stop() {
      await stack.stop();
      await model.stop();
    },
  };
}

/** One engine for all the tests of the enclosing file or suite. `config` may be a function that gives it. */
export function useEngine(config, options?) {
  const engine = {} as Awaited<ReturnType<typeof startEngine>>;
  beforeAll(async () => {
    Object.assign(engine, await startEngine(typeof config === "function" ? await config() : config, options));
  });
  afterAll(() => engine.stop?.());
  return engine;
}

/** Waits for the task at `node`, and answers it. */
export async function decide(instance, node, decision, more = {}) {
  const task = await instance.nextTask(node);
  expect(await instance.decide({ task: task.id, decision, actor: "ann", ...more })).toEqual({ ok: true });
  return task;
}

/** Like `expect.poll`, which loses track of its test when several run at once. */
export function eventually(read) {
  const check = (matcher, args) => async () => expect(await read())[matcher](...args);
  const matching =
    (matcher) =>
    (...args) =>
      vi.waitFor(check(matcher, args), { timeout: 60_000, interval: 100 });
  return new Proxy({}, { get: (_target, matcher) => matching(matcher) });
}

export function ofType(events, type) {
  return events.filter((event) => event.type === type);
}

export function pathOf(events) {
  return ofType(events, "node.started").map(({ node }) => node);
}

export function expectNoGap(events) {
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, at) => at + 1));
}

/** What tools and hooks did, for each instance. */
export class Calls {
  #calls = new Map();

  add(instanceId, call) {
    this.#calls.set(instanceId, [...this.of({ id: instanceId }), call]);
  }

  of({ id }) {
    return this.#calls.get(id) ?? [];
  }
}
