/** The activities of the storage role. */

import type { Client } from "@temporalio/client";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Stores } from "../../infra/stores.ts";
import type { ValueStore } from "../../workflows/context/values.ts";
import { messageOf } from "../../workflows/contract/errors.ts";
import type { Directory } from "../../workflows/contract/people.ts";
import { verify } from "../../workflows/contract/signing.ts";
import type { Performer, ReplyTo, Request, Restored, RestoreRequest } from "../../workflows/engine/core/effects.ts";
import type { Identity, Span } from "../../workflows/engine/core/state.ts";
import type { StorageActivities } from "../../workflows/engine/core/storage.ts";
import type { Restored1, RestoreRequest1 } from "../../workflows/engine/migrations/format-1-context.ts";
import { claimSlot } from "../budgets/slots.ts";
import { FileSystem } from "../files/file-system.ts";
import { valueStoreOf } from "../files/value-store.ts";
import { leftCallOf, sparedBy } from "../logic/effects/calls.ts";
import { evaluateJob } from "../logic/effects/evaluate.ts";
import { readCallsRequest, serveRestore } from "../logic/effects/format-1.ts";
import { admitCaller, listPeople } from "../logic/effects/people.ts";
import { locateVisit, restoreTarget } from "../logic/effects/restore.ts";
import type { Catalogue } from "../logic/effects/tree.ts";
import { loadVersion } from "../logic/effects/version.ts";
import type { Toolbox } from "../logic/tools/toolbox.ts";
import { archiveOf } from "../records/archive.ts";
import { callsIn, findLeftCall, standingWrites } from "../records/calls.ts";
import { Definitions } from "../records/definitions.ts";
import { syncBatch } from "../records/sync.ts";
import { impatient } from "../rights/directory.ts";
import { withSignIns } from "../rights/sign-ins.ts";
import { PassingFault } from "../runtime.ts";
import { openActivity } from "./open.ts";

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
  const storeOf = (instance: Identity): ValueStore => valueStoreOf(new FileSystem(stores, instance), limits.fileBytes);

  return {
    open: openActivity({ stores, configuration, toolbox, client, definitions, catalogue, directoryOf, storeOf }),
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
