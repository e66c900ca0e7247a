import { LRUCache } from "lru-cache";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Stores } from "../../infra/stores.ts";
import { resolve, type ValueStore } from "../../workflows/context/values.ts";
import { paths } from "../../workflows/contract/files.ts";
import type { Json } from "../../workflows/contract/json.ts";
import type { Performer } from "../../workflows/engine/effects.ts";
import type { Identity } from "../../workflows/engine/state.ts";
import { takeTurn } from "../../workflows/nodes/agent/turn.ts";
import { Ledger } from "../budgets/ledger.ts";
import { meteredChat } from "../budgets/metered-chat.ts";
import { FileSystem } from "../files/file-system.ts";
import { readReferenced } from "../files/uploads.ts";
import { parseBytes, valueStoreOf } from "../files/value-store.ts";
import { Definitions } from "../records/definitions.ts";
import { untilAvailable } from "../runtime.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { ModelContexts } from "./contexts.ts";
import { Gateway } from "./gateway/gateway.ts";

const CACHED_VALUE_BYTES = 64 * 1024 * 1024;

export function modelActivities(
  stores: Stores,
  configuration: Configuration,
  toolbox: Toolbox,
): Pick<Performer<Identity>, "model"> {
  const { limits, redactData: redact } = configuration;
  const definitions = new Definitions(stores.database);
  const contexts = new ModelContexts(stores.database);
  const gateway = new Gateway(configuration.models);
  const ledger = new Ledger(stores.database);
  const values = new LRUCache<string, { value: Json }>({ maxSize: CACHED_VALUE_BYTES });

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

  return {
    async model(instance, request) {
      const definition = await untilAvailable(() => definitions.load(request.definition));
      const chained = await contexts.extend(instance, request.context);
      const files = new FileSystem(stores, instance);
      const store = cachingStore(files);
      const metering = {
        ledger,
        gateway,
        instance,
        request,
        redact,
        perDay: configuration.quotaOf(instance.tenant).perDay,
      };
      // The link is stored while the model thinks.
      const [context, reply] = await Promise.all([
        contexts.store(instance, request.context, chained),
        takeTurn({
          definition,
          request,
          parts: chained.parts,
          store,
          limits,
          chat: (chat, report) => meteredChat(metering, chat, report),
          windowOf: (model) => gateway.windowOf(model),
          toolsNamed: (name) => toolbox.named(name),
          readAttachment: (ref) => untilAvailable(() => readReferenced(stores, instance, ref)),
          readOriginal: async (visit) =>
            resolve(
              parseBytes((await untilAvailable(() => files.read(paths.original(instance.id, visit)))).bytes),
              store,
            ),
        }),
      ]);
      return { ...reply, context };
    },
  };
}
