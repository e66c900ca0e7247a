/** The activities of a `human` node with `reviews`. They run on the knowledge queue. */
import { randomInt } from "node:crypto";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Stores } from "../../infra/stores.ts";
import { resolve } from "../../workflows/context/values.ts";
import type { Json } from "../../workflows/contract/json.ts";
import type { Performer } from "../../workflows/engine/core/effects.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { FileSystem } from "../files/file-system.ts";
import { valueStoreOf } from "../files/value-store.ts";
import { Reviewing } from "../logic/learning/reviewing.ts";
import { Definitions } from "../records/definitions.ts";
import { sqlCases } from "./case-store.ts";

const DRAWS = 2 ** 32;

export function reviewActivities(
  stores: Stores,
  { limits }: Configuration,
): Pick<Performer<Identity>, "assess" | "review"> {
  const definitions = new Definitions(stores.database);
  const reviewing = new Reviewing(sqlCases(stores.database), () => randomInt(DRAWS) / DRAWS);
  const whole = (instance: Identity, value: Json): Promise<Json> =>
    resolve(value, valueStoreOf(new FileSystem(stores, instance), limits.fileBytes));
  return {
    async assess(instance, request) {
      const answer = await whole(instance, request.answer);
      return reviewing.assess(instance, await definitions.load(request.definition), { ...request, answer });
    },
    async review(instance, request) {
      const [answer, data] = [await whole(instance, request.answer), await whole(instance, request.data)];
      return reviewing.review(instance, await definitions.load(request.definition), { ...request, answer, data });
    },
  };
}
