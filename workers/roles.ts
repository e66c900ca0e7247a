/** What each role's worker runs. */

import type { Client } from "@temporalio/client";
import type { WorkerOptions } from "@temporalio/worker";
import { Heartbeats } from "../activities/heartbeats.ts";
import { knowledgeActivities } from "../activities/knowledge/knowledge.ts";
import { reviewActivities } from "../activities/learning/reviews.ts";
import { modelActivities } from "../activities/model/model.ts";
import { treeActivities } from "../activities/records/children.ts";
import { asActivities } from "../activities/runtime.ts";
import { storageActivities } from "../activities/storage/storage.ts";
import { hookActivities } from "../activities/tools/hooks.ts";
import type { WorkerToolbox } from "../activities/tools/sources/table.ts";
import { toolActivities } from "../activities/tools/tools.ts";
import type { Configuration } from "../infra/config/configuration.ts";
import { runJob } from "../infra/conversion/run.ts";
import type { Stores } from "../infra/stores.ts";
import { StepwellError } from "../workflows/contract/errors.ts";
import type { Role } from "../workflows/contract/temporal.ts";
import type { ToolReply, ToolRequest } from "../workflows/engine/core/effects.ts";
import type { Identity } from "../workflows/engine/core/state.ts";
import { workflowBundle } from "./bundle.ts";

export interface Wiring {
  configuration: Configuration;
  client: Client;
  /** Needed by the roles for which `needsStores` holds. */
  stores: Stores | undefined;
}

type Maker = (stores: Stores, configuration: Configuration, toolbox: WorkerToolbox, client: Client) => object;

const ACTIVITIES: Record<Exclude<Role, "workflow">, Maker> = {
  model: (stores, configuration, toolbox) => ({ model: modelActivities(stores, configuration, toolbox, runJob).model }),
  compression: (stores, configuration, toolbox) => ({
    summarize: modelActivities(stores, configuration, toolbox, runJob).summarize,
  }),
  // Its model calls are those that propose entries.
  knowledge: (stores, configuration, toolbox) => ({
    ...knowledgeActivities(stores, configuration),
    ...reviewActivities(stores, configuration),
    model: modelActivities(stores, configuration, toolbox, runJob).model,
  }),
  tool: (stores, configuration, toolbox) => ({
    ...toolActivities(stores, configuration, toolbox),
    ...hookActivities(stores, configuration),
  }),
  storage: (stores, configuration, toolbox, client) => ({
    ...storageActivities(stores, configuration, toolbox, client),
    ...treeActivities(stores, configuration, client),
  }),
};

/** The SDK's default goes by the size of V8's heap, but most of what a cached instance takes lies outside it. */
const CACHED_INSTANCES = 1000;

/** The roles that call models. */
export const MODEL_ROLES: readonly Role[] = ["model", "compression", "knowledge"];

export function needsStores(role: Role, { tools }: Configuration): boolean {
  return role in ACTIVITIES || tools.some(({ local }) => local);
}

/** Every workflow worker has `tool`, whatever its configuration: the SDK's refusal of an unknown one would not replay. */
function localActivities(stores: Stores | undefined, configuration: Configuration, toolbox: WorkerToolbox): object {
  const run = stores && toolActivities(stores, configuration, toolbox).tool;
  return {
    async tool(instance: Identity, request: ToolRequest): Promise<ToolReply> {
      if (run && configuration.tools.some(({ name, local }) => local && name === request.tool))
        return run(instance, request);
      throw new StepwellError("UNKNOWN_TOOL", `${request.tool} is no local tool of this workflow worker.`);
    },
  };
}

export async function roleOptions(
  role: Role,
  { configuration, client, stores }: Wiring,
  toolbox: WorkerToolbox,
): Promise<Partial<WorkerOptions>> {
  const { slots, ratePerSecond, cachedInstances = CACHED_INSTANCES } = configuration.workers[role] ?? {};
  const heartbeats = new Heartbeats(client);
  if (role === "workflow") {
    return {
      workflowBundle: await workflowBundle(configuration.encryptionKeys),
      activities: asActivities(localActivities(stores, configuration, toolbox), configuration.redact, heartbeats),
      enableNonLocalActivities: false,
      // The SDK needs two, to poll both its own queue and the shared one.
      maxConcurrentWorkflowTaskExecutions: Math.max(2, Math.min(slots ?? 40, cachedInstances)),
      maxCachedWorkflows: cachedInstances,
      // After a crash, an instance waits this long for its old worker before another may take it.
      stickyQueueScheduleToStartTimeout: "3s",
    };
  }
  if (!stores) throw new Error(`The ${role} role needs the stores.`);
  const own = ACTIVITIES[role](stores, configuration, toolbox, client);
  return {
    // Every queue answers `ping`, which shows that a worker is polling it.
    activities: asActivities({ ...own, ping: async () => role }, configuration.redact, heartbeats),
    maxConcurrentActivityTaskExecutions: slots ?? 100,
    ...(ratePerSecond && { maxTaskQueueActivitiesPerSecond: ratePerSecond }),
  };
}
