/** The activities of the storage role. */
import type { Client } from "@temporalio/client";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Stores } from "../../infra/stores.ts";
import type { ValueStore } from "../../workflows/context/values.ts";
import { failureOf, hasCode, messageOf } from "../../workflows/contract/errors.ts";
import type { HookName } from "../../workflows/contract/events.ts";
import type { Performer } from "../../workflows/engine/effects.ts";
import { evaluateJob } from "../../workflows/engine/remote/evaluate.ts";
import { acceptInput } from "../../workflows/engine/remote/open.ts";
import { admitCaller, listPeople } from "../../workflows/engine/remote/people.ts";
import { locateVisit, restoreTarget } from "../../workflows/engine/remote/restore.ts";
import { factsFor } from "../../workflows/engine/remote/tools.ts";
import type { Identity, Settings, State } from "../../workflows/engine/state.ts";
import type { StorageActivities } from "../../workflows/engine/storage.ts";
import { FileSystem } from "../files/file-system.ts";
import { valueStoreOf } from "../files/value-store.ts";
import { impatient } from "../rights/directory.ts";
import { PassingFault } from "../runtime.ts";
import { archiveOf, callsToCompensate } from "./archive.ts";
import { Definitions } from "./definitions.ts";
import { searchAttributeCheck } from "./search-attributes.ts";
import { syncBatch } from "./sync.ts";

type Activities = StorageActivities &
  Pick<Performer<Identity>, "evaluate" | "admit" | "people" | "locate" | "calls" | "restore">;

export function storageActivities(stores: Stores, configuration: Configuration, client: Client): Activities {
  const { limits, tools } = configuration;
  const definitions = new Definitions(stores.database);
  const directory = impatient(configuration.directory);
  const hasSearchAttributes = searchAttributeCheck(client);
  const hooks = (Object.keys(configuration.hooks) as HookName[]).filter((name) => configuration.hooks[name]);
  const storeOf = (instance: Identity): ValueStore => valueStoreOf(new FileSystem(stores, instance), limits.fileBytes);

  return {
    async open(instance, start) {
      const settings: Settings = { limits, hooks, tools: {} };
      const searchAttributes = await hasSearchAttributes();
      let process: State["process"] = { name: start.process.replace(/@.*/, ""), version: null, hash: "" };
      try {
        process = await definitions.find(start.process);
        const definition = await definitions.load(process.hash);
        const input = await acceptInput(definition, start.input, limits, storeOf(instance));
        return {
          settings: { ...settings, tools: factsFor(definition, tools) },
          searchAttributes,
          process,
          definition,
          input,
        };
      } catch (error) {
        if (!hasCode(error, "UNKNOWN_PROCESS", "INVALID_INPUT", "TOO_LARGE")) throw error;
        return { settings, searchAttributes, process, refusal: failureOf(error) };
      }
    },
    definition: (_instance, hash) => definitions.load(hash),
    // Whatever goes wrong, the records must not be given up.
    sync: (instance, batch) =>
      syncBatch(stores, instance, batch).catch((error) =>
        Promise.reject(new PassingFault("UNAVAILABLE", messageOf(error))),
      ),
    evaluate: (instance, job) => evaluateJob(job, storeOf(instance)),
    admit: (instance, request) => admitCaller(request, directory, storeOf(instance), Date.now()),
    people: (_instance, request) => listPeople(request, directory),
    locate: async (instance, { visit }) => ({ target: await locateVisit(visit, archiveOf(stores, instance)) }),
    calls: (instance, { spans }) => callsToCompensate(stores, instance, spans),
    restore: (instance, request) => restoreTarget(request, archiveOf(stores, instance)),
  };
}
