/** What the engine and its peers share in a benchmark: Temporal, PostgreSQL, MinIO and a scripted model. */
import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import OpenAI from "openai";
import { type Stack, startStack } from "../client/hosting/stack.ts";
import { type Teardown, withTeardown } from "../client/hosting/teardown.ts";
import type { Config } from "../client/index.ts";
import { startScriptedModel } from "../client/testing/scripted/scripted-model.ts";
import { configure } from "../infra/config/configuration.ts";
import { type LangGraph, startLangGraph } from "./peer.ts";
import { PROCESSES } from "./processes.ts";
import { startStores } from "./stores.ts";

export interface Rig extends Stack {
  /** The scripted model: where it is, how long it takes, and how often it has been called. */
  model: { baseURL: string; ms: number; calls: number };
  /** A streamed call of that model, as a peer makes it. */
  ask(prompt: string): Promise<string>;
  langGraph(): Promise<LangGraph>;
  /** Runs an instance to its end, and gives its id. */
  run(process: string, input?: Record<string, number>): Promise<string>;
}

/** 1 KB that differs each time, so that nothing is saved by sending only what changed. */
export function output(): string {
  return randomBytes(512).toString("hex");
}

export async function withRig<T>(use: (rig: Rig, teardown: Teardown) => Promise<T>): Promise<T> {
  return withTeardown(async (teardown) => use(await startRig(teardown), teardown));
}

async function startRig(teardown: Teardown): Promise<Rig> {
  const { data, postgres, minio } = await startStores(teardown);
  const model = { baseURL: "", ms: 0, calls: 0 };
  const { baseURL, stop } = await startScriptedModel(() => {
    model.calls++;
    return model.ms > 0 ? delay(model.ms, output()) : output();
  });
  teardown.add(stop);
  model.baseURL = baseURL;
  const config: Config = {
    processes: PROCESSES,
    tools: [
      { name: "work", risk: "read", run: output },
      { name: "localWork", risk: "read", local: true, run: output },
    ],
    models: { default: { baseURL } },
    limits: { modelCalls: 1_000_000 },
    database: { url: postgres.url },
    s3: minio.settings,
  };
  const options = { data, port: 0, ui: false, logLevel: "error", notify: console.error };
  const stack = await startStack(configure(config, data, undefined, {}), options);
  teardown.add(stack.stop);

  const openai = new OpenAI({ baseURL, apiKey: "none" });
  async function ask(content: string): Promise<string> {
    let text = "";
    const chunks = await openai.chat.completions.create({
      model: "scripted",
      messages: [{ role: "user", content }],
      stream: true,
    });
    for await (const chunk of chunks) text += chunk.choices[0]?.delta.content ?? "";
    return text;
  }
  return {
    ...stack,
    model,
    ask,
    async langGraph() {
      const peer = await startLangGraph({ databaseURL: postgres.url, output, ask });
      teardown.add(peer.stop);
      return peer;
    },
    async run(process, input = {}) {
      const instance = await stack.stepwell.start(process, input);
      await instance.result();
      return instance.id;
    },
  };
}
