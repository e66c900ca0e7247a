/** The first activity of every instance. It judges the start, and gives the definition and the settings to run with. */

import type { Client } from "@temporalio/client";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Stores } from "../../infra/stores.ts";
import { resolve, type ValueStore } from "../../workflows/context/values.ts";
import { failureOf, hasCode } from "../../workflows/contract/errors.ts";
import type { HookName } from "../../workflows/contract/events.ts";
import { NO_USAGE, type Start } from "../../workflows/contract/instance.ts";
import type { JsonObject } from "../../workflows/contract/json.ts";
import type { Directory } from "../../workflows/contract/people.ts";
import { withoutVersion } from "../../workflows/contract/process-name.ts";
import { scheduleClaim, scheduleOf } from "../../workflows/contract/schedules.ts";
import { claimOf, verify } from "../../workflows/contract/signing.ts";
import { LISTING_ATTRIBUTES } from "../../workflows/contract/temporal.ts";
import type { Definition } from "../../workflows/definition/schema.ts";
import { requireAdmin } from "../../workflows/engine/core/rights.ts";
import type { Identity, Settings, State } from "../../workflows/engine/core/state.ts";
import type { StorageActivities } from "../../workflows/engine/core/storage.ts";
import { acceptInput } from "../logic/effects/open.ts";
import { requireStarter } from "../logic/effects/people.ts";
import { type Catalogue, pinProcesses } from "../logic/effects/tree.ts";
import { factsFor } from "../logic/tools/policy.ts";
import type { Toolbox } from "../logic/tools/toolbox.ts";
import { claimStart } from "../records/children.ts";
import type { Definitions } from "../records/definitions.ts";
import { Keys, keyInUse } from "../records/keys.ts";
import { type EarlierInstance, earlierInstance, repeatOf, requireEnded } from "./earlier-instances.ts";
import { searchAttributeCheck } from "./search-attributes.ts";

/** With one of these, the instance goes on record and fails at once. */
const REFUSALS = [
  "FORBIDDEN",
  "UNKNOWN_PROCESS",
  "INVALID_INPUT",
  "TOO_LARGE",
  "DAMAGED",
  "NOT_FOUND",
  "INSTANCE_OPEN",
] as const;

interface Services {
  stores: Stores;
  configuration: Configuration;
  toolbox: Toolbox;
  client: Client;
  definitions: Definitions;
  catalogue: Catalogue;
  directoryOf(instance: Identity): Directory;
  storeOf(instance: Identity): ValueStore;
}

export function openActivity(services: Services): StorageActivities["open"] {
  const { stores, configuration, toolbox, client, definitions, catalogue, directoryOf, storeOf } = services;
  const { limits } = configuration;
  const hasSearchAttributes = searchAttributeCheck(client);
  const hasListingAttributes = searchAttributeCheck(client, Object.keys(LISTING_ATTRIBUTES));
  const keys = new Keys(stores.database, client);
  const hooks = (Object.keys(configuration.hooks) as HookName[]).filter((name) => configuration.hooks[name]);
  const factsOf = (definition: Definition): Promise<Settings["tools"]> =>
    factsFor(definition, (name) => toolbox.policies(name));

  /** For a start that only compensates the writes of an ended instance. */
  async function toCompensate(
    instance: Identity,
    { actor }: Start,
    id: string,
  ): Promise<{ uid: string; tools: Settings["tools"] }> {
    const profile = actor === undefined ? undefined : await directoryOf(instance).get(actor);
    requireAdmin(
      { id: actor ?? "a start without an actor", roles: profile?.roles ?? [] },
      "compensate an instance's writes",
    );
    const { uid, process, version } = requireEnded(await earlierInstance(stores.database, instance, id), id);
    if (version === null) return { uid, tools: {} };
    return { uid, tools: await factsOf(await definitions.loadVersion(process, version)) };
  }

  /** Of the version that it started on. */
  async function inputSchemaOf({ process, started: { version } }: EarlierInstance): Promise<JsonObject> {
    return version === null ? {} : ((await definitions.loadVersion(process, version)).input ?? {});
  }

  return async (instance, start, { at, parent, needsNewId }) => {
    const { running, runningPerUser } = configuration.quotaOf(instance.tenant);
    const called = parent === undefined ? undefined : await claimStart(stores, instance, parent);
    const caller = called?.ancestry.ancestors.at(-1);
    const known = {
      settings: { limits, hooks, tools: {} },
      searchAttributes: await hasSearchAttributes(),
      ...(called && { child: { ancestry: called.ancestry, startedBy: called.startedBy } }),
    };
    let process: State["process"] = { name: withoutVersion(start.process), version: null, hash: "" };
    try {
      if (!called) verifyStart(configuration.signingKeys, instance, start, at);
      if (!called && start.compensates !== undefined) {
        const { uid, tools } = await toCompensate(instance, start, start.compensates);
        return { ...known, settings: { ...known.settings, hooks: [], tools }, process, compensates: uid };
      }
      const earlier = called ? undefined : await earlierInstance(stores.database, instance, instance.id);
      if (earlier) {
        const repeats = await repeatOf(
          earlier,
          start,
          await inputSchemaOf(earlier),
          storeOf({ ...instance, uid: earlier.uid }),
          limits.inlineResultBytes,
        );
        if (repeats) return { ...known, process: { ...process, version: earlier.version }, repeats };
        if (needsNewId) {
          const message = `An instance "${instance.id}" exists, and was started with other arguments. Use another id.`;
          const ending = { status: "failed", error: { code: "ALREADY_EXISTS", message } } as const;
          return { ...known, process, repeats: { ending, usage: NO_USAGE, warnings: [] } };
        }
      }
      const pin = called?.process ?? (await definitions.find(start.process));
      process = pin;
      const definition = await definitions.load(pin.hash);
      if (!called) await requireStarter(definition, start.actor, directoryOf(instance));
      const given = called && caller ? await resolve(called.input, storeOf({ ...instance, ...caller })) : start.input;
      const startedBy = called ? called.startedBy : (start.actor ?? null);
      const { input, key } = await acceptInput(definition, { input: given, startedBy }, limits, storeOf(instance));
      const settings: Settings = {
        ...known.settings,
        // A child runs in its root's place, or a full queue could hold up both for good.
        queues: !called && (running ?? runningPerUser) !== undefined,
        tools: await factsOf(definition),
        processes: called?.processes ?? (await pinProcesses(pin, catalogue)),
        ...(configuration.encryptionKeys.length === 0 && (await hasListingAttributes()) && { listsInTemporal: true }),
      };
      const holder = key && (await keys.claim({ tenant: instance.tenant, process: pin.name, key }, instance));
      if (holder) return { ...known, process, refusal: failureOf(keyInUse(holder)) };
      return { ...known, settings, process, definition, input, key };
    } catch (error) {
      if (!hasCode(error, ...REFUSALS)) throw error;
      return { ...known, process, refusal: failureOf(error) };
    }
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
