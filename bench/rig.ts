/** The services and processes that the benchmarks share: Temporal, PostgreSQL, MinIO and a scripted model. */
import { randomBytes } from "node:crypto";
import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startScriptedModel } from "../client/authoring/scripted-model.ts";
import { type Stack, startStack, Teardown } from "../client/cli/stack.ts";
import type { Config, DefinitionSource } from "../client/index.ts";
import { configure } from "../infra/config/configuration.ts";
import { startMinio } from "../infra/local/minio.ts";
import { startPostgres } from "../infra/local/postgres.ts";

export interface Rig extends Stack {
  modelURL: string;
}

/** 1 KB that differs each time, so that nothing is saved by sending only what changed. */
export function output(): string {
  return randomBytes(512).toString("hex");
}

function loop(type: "tool" | "agent"): DefinitionSource {
  const next = [{ when: "visits.work < input.steps", to: "work" }, "done"];
  const work =
    type === "tool"
      ? ({ type, tool: "work", args: "{{ working.previous }}" } as const)
      : ({ type, prompt: "Go on from here: {{ working.previous }}" } as const);
  return { name: `${type}Loop`, nodes: { work: { ...work, maxVisits: 1_000_000, next }, done: { type: "end" } } };
}

export async function withRig<T>(use: (rig: Rig, teardown: Teardown) => Promise<T>): Promise<T> {
  const teardown = new Teardown();
  try {
    const data = await mkdtemp(join(tmpdir(), "stepwell-bench-"));
    teardown.add(() => rm(data, { recursive: true, force: true }));
    // Under root, PostgreSQL runs as another user, who must be able to reach its folder.
    await chmod(data, 0o711);
    const postgres = await startPostgres({ dir: join(data, "postgres") });
    teardown.add(postgres.stop);
    const minio = await startMinio({ dir: join(data, "minio") });
    teardown.add(minio.stop);
    const model = await startScriptedModel(output);
    teardown.add(model.stop);
    const config: Config = {
      processes: [loop("tool"), loop("agent")],
      tools: [{ name: "work", risk: "read", run: output }],
      models: { default: { baseURL: model.baseURL } },
      limits: { modelCalls: 1_000_000 },
      database: { url: postgres.url },
      s3: minio.settings,
    };
    const stack = await startStack(configure(config, data, undefined, {}), {
      data,
      port: 0,
      ui: false,
      logLevel: "error",
      notify: console.error,
    });
    teardown.add(stack.stop);
    return await use({ ...stack, modelURL: model.baseURL }, teardown);
  } finally {
    await teardown.run();
  }
}
