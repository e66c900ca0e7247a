/** The arguments of the operation that undoes another. */
import type { Operation } from "../../../infra/config/openapi.ts";
import type { CompensationArguments } from "../../../infra/config/openapi-settings.ts";
import { messageOf } from "../../../workflows/contract/errors.ts";
import { type Json, type JsonObject, own, toJson, valueAt } from "../../../workflows/contract/json.ts";
import { parseArguments } from "../../logic/tools/policy.ts";
import { Refusal } from "../../logic/tools/refusal.ts";
import { checkableArguments } from "./checkable.ts";

interface Made {
  operation: Operation;
  args: JsonObject;
  result: Json;
}

export async function compensationArguments(
  made: Made,
  undoing: Operation,
  stated: CompensationArguments | undefined,
): Promise<JsonObject> {
  const { name, input } = undoing.policy;
  try {
    const required = [input.required ?? []].flat().map(String);
    const args = stated
      ? stated(made.args, made.result)
      : Object.fromEntries(required.map((argument) => [argument, inferred(argument, made, undoing)]));
    return (await parseArguments({ name, input: checkableArguments(input) }, toJson(args))) as JsonObject;
  } catch (error) {
    throw new Refusal(`${messageOf(error)}. Give them with compensate: { operation, args }.`, "final");
  }
}

/** In a path, a name such as `id` can mean different things, so its place decides where its value comes from. */
function inferred(argument: string, { operation, args, result }: Made, undoing: Operation): Json | undefined {
  const returned = valueAt(result, [argument]);
  const isInPath = ({ parameters }: Operation): boolean =>
    parameters.some((one) => one.in === "path" && one.argument === argument);
  if (!isInPath(undoing)) return returned ?? own(args, argument);
  const shapeOf = (path: string): string => path.replace(/\{[^}]+\}/g, "{}").replace(/\/$/, "");
  const before = shapeOf(undoing.path.slice(0, undoing.path.indexOf(`{${argument}}`)));
  // `/orders/{id}/hold` and `/orders/{orderId}/release` are about the same order.
  if (shapeOf(operation.path).startsWith(`${before}/{}`)) {
    const same = operation.parameters.filter((one) => one.in === "path")[before.split("{}").length - 1];
    return same && own(args, same.argument);
  }
  const sent = isInPath(operation) ? undefined : own(args, argument);
  // `/payments/{paymentId}` is what `/payments` has made.
  if (shapeOf(operation.path) === before) return returned ?? valueAt(result, ["id"]) ?? sent;
  return returned ?? sent;
}
