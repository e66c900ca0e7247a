import type { Configuration } from "../../infra/config/configuration.ts";
import type { Hook, HookEvent } from "../../infra/config/schema.ts";
import type { Stores } from "../../infra/stores.ts";
import { resolve } from "../../workflows/context/values.ts";
import type { HookName } from "../../workflows/contract/events.ts";
import type { Performer } from "../../workflows/engine/core/effects.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { FileSystem } from "../files/file-system.ts";
import { valueStoreOf } from "../files/value-store.ts";
import { hookReply } from "../logic/effects/hooks.ts";
import { untilAvailable } from "../runtime.ts";
import { calling } from "./calling.ts";

const HOOK_TIMEOUT_MS = 30_000;

export function hookActivities(stores: Stores, { hooks, limits }: Configuration): Pick<Performer<Identity>, "hook"> {
  return {
    async hook(instance, { hook, process, event }) {
      // The engine sends each hook only its own events.
      const run = hooks[hook] as Hook<HookName> | undefined;
      if (!run) return {};
      const store = valueStoreOf(new FileSystem(stores, instance), limits.fileBytes, untilAvailable);
      const data = await resolve(event.data, store);
      const told = { ...event, data, instanceId: instance.id, tenant: instance.tenant, process } as HookEvent;
      const answer = await calling(`The hook ${hook}`, HOOK_TIMEOUT_MS, "HOOK_FAILED", (signal) =>
        run(told, { signal }),
      );
      return hookReply(hook, event, answer);
    },
  };
}
