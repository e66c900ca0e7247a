/** The activities of the storage role. */

import type { Client } from "@temporalio/client";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Stores } from "../../infra/stores.ts";
import { resolve, type ValueStore } from "../../workflows/context/values.ts";
import { failureOf, hasCode, messageOf } from "../../workflows/contract/errors.ts";
import type { HookName } from "../../workflows/contract/events.ts";
import { NO_USAGE, type Start } from "../../workflows/contract/instance.ts";
import type { JsonObject } from "../../workflows/contract/json.ts";
import type { Directory } from "../../workflows/contract/people.ts";
import { scheduleClaim, scheduleOf } from "../../workflows/contract/schedules.ts";
import { claimOf, verify } from "../../workflows/contract/signing.ts";
import { LISTING_ATTRIBUTES } from "../../workflows/contract/temporal.ts";
import type { Performer, ReplyTo, Request, Restored, RestoreRequest } from "../../workflows/engine/core/effects.ts";
import { requireAdmin } from "../../workflows/engine/core/rights.ts";
import type { Identity, Settings, Span, State } from "../../workflows/engine/core/state.ts";
import type { StorageActivities } from "../../workflows/engine/core/storage.ts";
import type { Restored1, RestoreRequest1 } from "../../workflows/engine/migrations/format-1-context.ts";
import { claimSlot } from "../budgets/slots.ts";
import { FileSystem } from "../files/file-system.ts";
import { valueStoreOf } from "../files/value-store.ts";
import { leftCallOf, sparedBy } from "../logic/effects/calls.ts";
import { evaluateJob } from "../logic/effects/evaluate.ts";
import { readCallsRequest, serveRestore } from "../logic/effects/format-1.ts";
import { acceptInput } from "../logic/effects/open.ts";
import { admitCaller, listPeople, requireStarter } from "../logic/effects/people.ts";
import { locateVisit, restoreTarget } from "../logic/effects/restore.ts";
import { type Catalogue, pinProcesses } from "../logic/effects/tree.ts";
import { loadVersion } from "../logic/effects/version.ts";
import { factsFor } from "../logic/tools/policy.ts";
import type { Toolbox } from "../logic/tools/toolbox.ts";
import { archiveOf } from "../records/archive.ts";
import { callsIn, findLeftCall, standingWrites } from "../records/calls.ts";
import { claimStart } from "../records/children.ts";
import { Definitions } from "../records/definitions.ts";
import { Keys, keyInUse } from "../records/keys.ts";
import { syncBatch } from "../records/sync.ts";
import { impatient } from "../rights/directory.ts";
import { withSignIns } from "../rights/sign-ins.ts";
import { PassingFault } from "../runtime.ts";
import { type EarlierInstance, earlierInstance, repeatOf, requireEnded } from "./earlier-instances.ts";
import { searchAttributeCheck } from "./search-attributes.ts";

type Activities = StorageActivities &
  Pick<
    Performer<Identity>,
    "evaluate" | "admit" | "people" | "locate" | "leftCall" | "standing" | "slot" | "version"
  > & {
    calls(instance: Identity, request: Request<"calls"> | { spans: Span[] }): Promise<ReplyTo<"calls">>;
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
  const directoryOf = ({ tenant }: Identity): Directory =>
    withSignIns(impatient(configuration.directoryOf(tenant)), configuration.auth, stores.database, tenant);
  const catalogue: Catalogue = {
    find: (name) => definitions.find(name),
    load: (hash) => definitions.load(hash),
    isTool: (name) => toolbox.has(name),
  };
  const hasSearchAttributes = searchAttributeCheck(client);
  const hasListingAttributes = searchAttributeCheck(client, Object.keys(LISTING_ATTRIBUTES));
  const keys = new Keys(stores.database, client);
  const hooks = (Object.keys(configuration.hooks) as HookName[]).filter((name) => configuration.hooks[name]);
  const storeOf = (instance: Identity): ValueStore => valueStoreOf(new FileSystem(stores, instance), limits.fileBytes);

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
    const definition = await definitions.load((await definitions.find(`${process}@${version}`)).hash);
    return { uid, tools: await factsFor(definition, (name) => toolbox.policies(name)) };
  }

  /** Of the version that it started on. */
  async function inputSchemaOf({ process, started: { version } }: EarlierInstance): Promise<JsonObject> {
    if (version === null) return {};
    return (await definitions.load((await definitions.find(`${process}@${version}`)).hash)).input ?? {};
  }

  return {
    async open(instance, start, { at, parent, needsNewId }) {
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
          tools: await factsFor(definition, (name) => toolbox.policies(name)),
          processes: called?.processes ?? (await pinProcesses(pin, catalogue)),
          ...(configuration.encryptionKeys.length === 0 && (await hasListingAttributes()) && { listsInTemporal: true }),
        };
        const holder = key && (await keys.claim({ tenant: instance.tenant, process: pin.name, key }, instance));
        if (holder) return { ...known, process, refusal: failureOf(keyInUse(holder)) };
        return { ...known, settings, process, definition, input, key };
      } catch (error) {
        if (
          !hasCode(
            error,
            "FORBIDDEN",
            "UNKNOWN_PROCESS",
            "INVALID_INPUT",
            "TOO_LARGE",
            "DAMAGED",
            "NOT_FOUND",
            "INSTANCE_OPEN",
          )
        )
          throw error;
        return { ...known, process, refusal: failureOf(error) };
      }
    },
    definition: (_instance, hash) => definitions.load(hash),
    // Whatever goes wrong, the records must not be given up.
    sync: (instance, batch, run) =>
      syncBatch(stores, instance, batch, run).catch((error) =>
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
    evaluate: (instance, job) => evaluateJob(job, storeOf(instance), directoryOf(instance), configuration.calendars),
    async admit(instance, request) {
      verify(configuration.signingKeys, instance, request.proof);
      return admitCaller(request, directoryOf(instance), storeOf(instance), Date.now());
    },
    people: (instance, request) => listPeople(request, directoryOf(instance)),
    locate: async (instance, { visit }) => ({ target: await locateVisit(visit, archiveOf(stores, instance)) }),
    async calls(instance, request) {
      const { scope, isForEngine1 } = readCallsRequest(instance, request);
      return callsIn(stores.database, instance, scope, {
        spared: await sparedBy(scope, storeOf(instance)),
        isForEngine1,
      });
    },
    async leftCall(instance, request) {
      const found = await findLeftCall(stores.database, instance, request);
      if (!found) return null;
      const files = { maker: storeOf({ ...instance, ...found.call.by }), asker: storeOf(instance) };
      return leftCallOf(found.call, { label: found.label, digest: request.digest }, files, limits.inlineValueBytes);
    },
    standing: (instance, request) => standingWrites(stores.database, instance, request),
    restore: (instance, request) =>
      serveRestore(instance, request, (current) =>
        restoreTarget(current, archiveOf(stores, instance), storeOf(instance)),
      ),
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
