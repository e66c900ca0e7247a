import type { Configuration } from "../../infra/config/configuration.ts";
import type { Stores } from "../../infra/stores.ts";
import type { Performer } from "../../workflows/engine/effects.ts";
import type { Identity } from "../../workflows/engine/state.ts";
import { takeTurn } from "../../workflows/nodes/agent/turn.ts";
import { FileSystem } from "../files/file-system.ts";
import { valueStoreOf } from "../files/value-store.ts";
import { Definitions } from "../records/definitions.ts";
import { untilAvailable, withDeadline } from "../runtime.ts";
import { ModelContexts } from "./contexts.ts";
import { Gateway } from "./gateway.ts";

export function modelActivities(stores: Stores, { models, limits }: Configuration): Pick<Performer<Identity>, "model"> {
  const definitions = new Definitions(stores.database);
  const contexts = new ModelContexts(stores.database);
  const gateway = new Gateway(models);
  return {
    async model(instance, request) {
      const definition = await untilAvailable(() => definitions.load(request.definition));
      const chained = await contexts.extend(instance, request.context);
      // The link is stored while the model thinks.
      const [context, reply] = await Promise.all([
        contexts.store(instance, request.context, chained),
        takeTurn({
          definition,
          request,
          parts: chained.parts,
          store: valueStoreOf(new FileSystem(stores, instance), limits.fileBytes, untilAvailable),
          limits,
          chat: (chat) => withDeadline(request.timeoutMs, "The model", (signal) => gateway.chat(chat, signal)),
          windowOf: (model) => gateway.windowOf(model),
        }),
      ]);
      return { ...reply, context };
    },
  };
}
