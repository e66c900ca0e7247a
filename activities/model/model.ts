/** The activities that call a model. They connect the logic of a turn to the stores, the gateway and the budgets. */
import { log } from "@temporalio/activity";
import { LRUCache } from "lru-cache";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { RunJob } from "../../infra/conversion/jobs.ts";
import type { Stores } from "../../infra/stores.ts";
import { resolve, type ValueStore } from "../../workflows/context/values.ts";
import { paths } from "../../workflows/contract/files.ts";
import { type Json, toJson } from "../../workflows/contract/json.ts";
import type { Definition } from "../../workflows/definition/schema.ts";
import type { Metered, Performer } from "../../workflows/engine/core/effects.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { Ledger } from "../budgets/ledger.ts";
import { meteredChat } from "../budgets/metered-chat.ts";
import { FileSystem } from "../files/file-system.ts";
import { AttachmentReader } from "../files/readable.ts";
import { parseBytes, valueStoreOf } from "../files/value-store.ts";
import { learningStores } from "../learning/stores.ts";
import { writeSummary } from "../logic/agent/summarize.ts";
import { type ChatPorts, takeTurn } from "../logic/agent/turn.ts";
import { type LearningPort, learningPort } from "../logic/learning/learning.ts";
import { pastOf } from "../logic/prompt/past.ts";
import type { Toolbox } from "../logic/tools/toolbox.ts";
import { endedVisits } from "../records/archive.ts";
import { Definitions } from "../records/definitions.ts";
import { visitsBefore } from "../records/past-visits.ts";
import { untilAvailable } from "../runtime.ts";
import { ModelContexts } from "./contexts.ts";
import { Gateway } from "./gateway/gateway.ts";

const CACHED_VALUE_BYTES = 64 * 1024 * 1024;

export function modelActivities(
  stores: Stores,
  configuration: Configuration,
  toolbox: Toolbox,
  runJob: RunJob,
): Pick<Performer<Identity>, "model" | "summarize"> {
  const { limits, redactData: redact } = configuration;
  const definitions = new Definitions(stores.database);
  const contexts = new ModelContexts(stores.database);
  const gateway = new Gateway(configuration.models);
  const ledger = new Ledger(stores.database);
  const attachments = new AttachmentReader(stores, runJob);
  const values = new LRUCache<string, { value: Json }>({ maxSize: CACHED_VALUE_BYTES });
  const learningFor = learningStores(stores.database, configuration, (message) => log.warn(message));

  /** Each turn reads the whole transcript, of which only the last link is new. */
  function cachingStore(files: FileSystem): ValueStore {
    const store = valueStoreOf(files, limits.fileBytes, untilAvailable);
    return {
      put: store.put,
      async get(ref) {
        const key = `${files.instance.uid} ${ref.sha256}`;
        const cached = values.get(key) ?? { value: await store.get(ref) };
        values.set(key, cached, { size: Math.max(1, ref.size) });
        return cached.value;
      },
    };
  }

  function portsOf(instance: Identity, request: Metered): ChatPorts {
    const metering = {
      ledger,
      gateway,
      instance,
      request,
      redact,
      runJob,
      providerModelOf: (model: string) => configuration.models[model]?.model,
      perDay: configuration.quotaOf(instance.tenant).perDay,
    };
    return {
      store: cachingStore(new FileSystem(stores, instance)),
      chat: (chat, report) => meteredChat(metering, chat, report),
      windowOf: (model) => gateway.windowOf(model),
    };
  }

  function learningOf(instance: Identity, process: string, { caps }: Metered): LearningPort {
    const port = learningPort(learningFor(instance.tenant, caps.payers), { ...instance, process });
    return {
      similar: (...given) => untilAvailable(() => port.similar(...given)),
      retrieve: (...given) => untilAvailable(() => port.retrieve(...given)),
      keep: (...given) => untilAvailable(() => port.keep(...given)),
      noteShown: (...given) => untilAvailable(() => port.noteShown(...given)),
    };
  }

  return {
    summarize: (instance, request) => writeSummary(request, portsOf(instance, request)),
    async model(instance, request) {
      const definitionOf = (hash: string): Promise<Definition> => untilAvailable(() => definitions.load(hash));
      const chained = await contexts.extend(instance, request.context);
      const context = contexts.keep(instance, request.context, chained);
      const ports = portsOf(instance, request);
      const definition = await definitionOf(request.definition);
      const reply = await takeTurn({
        ...ports,
        definition,
        request,
        parts: chained.parts,
        limits,
        definitionOf,
        toolbox,
        learning: learningOf(instance, definition.name, request),
        settingsOf(name) {
          const { model, params, body } = configuration.models[name] ?? {};
          return toJson({ model, params, body });
        },
        readAttachment: (ref, model) => untilAvailable(() => attachments.read(instance, ref, gateway.takesPdfs(model))),
        async readOriginal(visit) {
          const { bytes } = await untilAvailable(() =>
            new FileSystem(stores, instance).read(paths.original(instance.id, visit)),
          );
          return resolve(parseBytes(bytes), ports.store);
        },
        past: visitsBefore(stores.database, instance, request.visit),
        readHistory: async () =>
          pastOf(await untilAvailable(() => endedVisits(stores, instance, request.visit)), request.branch, ports.store),
      });
      return { ...reply, context };
    },
  };
}
