/** The activities of the storage role. */

import type { Client } from "@temporalio/client";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Stores } from "../../infra/stores.ts";
import { resolve, type ValueStore } from "../../workflows/context/values.ts";
import { failureOf, hasCode, messageOf } from "../../workflows/contract/errors.ts";
import type { HookName } from "../../workflows/contract/events.ts";
import type { Start } from "../../workflows/contract/instance.ts";
import type { Directory } from "../../workflows/contract/people.ts";
import { scheduleClaim, scheduleOf } from "../../workflows/contract/schedules.ts";
import { claimOf, verify } from "../../workflows/contract/signing.ts";
import type { Performer, Restored, RestoreRequest } from "../../workflows/engine/core/effects.ts";
import type { Identity, Settings, State } from "../../workflows/engine/core/state.ts";
import type { StorageActivities } from "../../workflows/engine/core/storage.ts";
import type { Restored1, RestoreRequest1 } from "../../workflows/engine/migrations/format-1-context.ts";
import { claimSlot } from "../budgets/slots.ts";
import { FileSystem } from "../files/file-system.ts";
import { valueStoreOf } from "../files/value-store.ts";
import { evaluateJob } from "../logic/effects/evaluate.ts";
import { serveRestore } from "../logic/effects/format-1.ts";
import { acceptInput } from "../logic/effects/open.ts";
import { admitCaller, listPeople } from "../logic/effects/people.ts";
import { locateVisit, restoreTarget } from "../logic/effects/restore.ts";
import { type Catalogue, pinProcesses } from "../logic/effects/tree.ts";
import { loadVersion } from "../logic/effects/version.ts";
import { factsFor } from "../logic/tools/policy.ts";
import type { Toolbox } from "../logic/tools/toolbox.ts";
import { archiveOf, callsToCompensate } from "../records/archive.ts";
import { claimStart } from "../records/children.ts";
import { Definitions } from "../records/definitions.ts";
import { syncBatch } from "../records/sync.ts";
import { impatient } from "../rights/directory.ts";
import { PassingFault } from "../runtime.ts";
import { searchAttributeCheck } from "./search-attributes.ts";

type Activities = StorageActivities &
  Pick<Performer<Identity>, "evaluate" | "admit" | "people" | "locate" | "calls" | "slot" | "version"> & {
    restore(instance: Identity, request: RestoreRequest | RestoreRequest1): Promise<Restored | Restored1>;
  };

export function storageActivities(
  stores: Stores,
  configuration: Configuration,
  toolbox: Toolbox,
  client: Client,
): Activities {
  const { limits } = configuration;
  const definitions = new Definitions(stores.database);
  const directoryOf = ({ tenant }: Identity): Directory => impatient(configuration.directoryOf(tenant));
  const catalogue: Catalogue = {
    find: (name) => definitions.find(name),
    load: (hash) => definitions.load(hash),
    isTool: (name) => toolbox.has(name),
  };
  const hasSearchAttributes = searchAttributeCheck(client);
  const hooks = (Object.keys(configuration.hooks) as HookName[]).filter((name) => configuration.hooks[name]);
  const storeOf = (instance: Identity): ValueStore => valueStoreOf(new FileSystem(stores, instance), limits.fileBytes);

  return {
    async open(instance, start, { at, parent }) {
      const { running, runningPerUser } = configuration.quotaOf(instance.tenant);
      const called = parent === undefined ? undefined : await claimStart(stores, instance, parent);
      const caller = called?.ancestry.ancestors.at(-1);
      const known = {
        settings: { limits, hooks, tools: {} },
        searchAttributes: await hasSearchAttributes(),
        ...(called && { child: { ancestry: called.ancestry, startedBy: called.startedBy } }),
      };
      let process: State["process"] = { name: start.process.replace(/@.*/, ""), version: null, hash: "" };
      try {
        if (!called) verifyStart(configuration.signingKeys, instance, start, at);
        const pin = called?.process ?? (await definitions.find(start.process));
        process = pin;
        const definition = await definitions.load(pin.hash);
        const given = called && caller ? await resolve(called.input, storeOf({ ...instance, ...caller })) : start.input;
        const input = await acceptInput(definition, given, limits, storeOf(instance));
        const settings: Settings = {
          ...known.settings,
          // A child runs in its root's place, or a full queue could hold up both for good.
          queues: !called && (running ?? runningPerUser) !== undefined,
          tools: await factsFor(definition, (name) => toolbox.policies(name)),
          processes: called?.processes ?? (await pinProcesses(pin, catalogue)),
        };
        return { ...known, settings, process, definition, input };
      } catch (error) {
        if (!hasCode(error, "FORBIDDEN", "UNKNOWN_PROCESS", "INVALID_INPUT", "TOO_LARGE", "DAMAGED", "NOT_FOUND"))
          throw error;
        return { ...known, process, refusal: failureOf(error) };
      }
    },
    definition: (_instance, hash) => definitions.load(hash),
    // Whatever goes wrong, the records must not be given up.
    sync: (instance, batch) =>
      syncBatch(stores, instance, batch).catch((error) =>
        Promise.reject(new PassingFault("UNAVAILABLE", messageOf(error))),
      ),
    async slot(instance, { user }) {
      const ahead = await claimSlot(stores.database, instance, user, configuration.quotaOf(instance.tenant));
      if (ahead === "granted") return null;
      // Temporal's retries do the waiting, and add nothing to the history. Those far back in the queue look less often.
      throw new PassingFault(
        "QUEUED",
        `There is no room to run yet, and ${ahead} instances are ahead.`,
        Math.min(1000 + 100 * ahead, 60_000),
      );
    },
    version: (instance, request) =>
      loadVersion(request, {
        catalogue,
        store: storeOf(instance),
        limits,
        toolsNamed: (name) => toolbox.policies(name),
      }),
    evaluate: (instance, job) => evaluateJob(job, storeOf(instance)),
    async admit(instance, request) {
      verify(configuration.signingKeys, instance, request.proof);
      return admitCaller(request, directoryOf(instance), storeOf(instance), Date.now());
    },
    people: (instance, request) => listPeople(request, directoryOf(instance)),
    locate: async (instance, { visit }) => ({ target: await locateVisit(visit, archiveOf(stores, instance)) }),
    calls: (instance, { spans }) => callsToCompensate(stores, instance, spans),
    restore: (instance, request) =>
      serveRestore(instance, request, (current) => restoreTarget(current, archiveOf(stores, instance))),
  };
}

function verifyStart(keys: string[], instance: Identity, start: Start, at: number): void {
  const { signature } = start;
  try {
    verify(keys, instance, { ...claimOf("start", start), signature, at });
  } catch (error) {
    const id = scheduleOf(instance.id);
    if (id === undefined || signature === undefined) throw error;
    verify(keys, { ...instance, id }, { ...scheduleClaim(start), signature, at });
  }
}
