/** People's names, for showing in the place of their ids. */
import { z } from "zod";
import { withSignIns } from "../../activities/rights/sign-ins.ts";
import { idSchema } from "../../workflows/contract/commands.ts";
import { askDirectory, type Caller } from "./caller.ts";
import { type Route, route } from "./route.ts";
import { pageOf } from "./schemas.ts";
import type { Services } from "./services.ts";

const MOST_IDS = 100;

/** Somebody without a role may be a customer. They learn of the staff, and not of other customers. */
function mayKnowOf(caller: Caller, id: string, roles: string[]): boolean {
  return caller.seesAll || caller.roles.length > 0 || roles.length > 0 || id === caller.actor;
}

export function peopleRoute({ configuration, stores }: Services): Route {
  return route({
    method: "post",
    path: "/people/names",
    summary: "The names of these people, as far as they have one. It changes nothing",
    access: "tenant",
    body: z.strictObject({ ids: z.array(idSchema).max(MOST_IDS) }),
    returns: pageOf(z.object({ id: z.string(), name: z.string() })),
    async handle({ caller, body: { ids } }) {
      const { tenant, actor = "" } = caller;
      const directory = withSignIns(configuration.directoryOf(tenant), configuration.auth, stores.database, tenant);
      const [own, ...profiles] = await askDirectory(() =>
        Promise.all([actor, ...ids].map(async (id) => directory.get(id))),
      );
      const items = ids.flatMap((id, at) => {
        const { name, roles = [] } = profiles[at] ?? {};
        return name && (mayKnowOf(caller, id, roles) || id === own?.manager) ? { id, name } : [];
      });
      return { items, next: null };
    },
  });
}
