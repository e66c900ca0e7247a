import type { Configuration } from "../../../infra/config/configuration.ts";
import type { Operation } from "../../../infra/config/openapi.ts";
import type { Tool } from "../../../infra/config/tool.ts";
import type { Json, JsonObject } from "../../../workflows/contract/json.ts";
import { listSource, type ToolSource } from "../../logic/tools/source.ts";
import { SignedIn } from "../http/signed-in.ts";
import { checkableArguments } from "./checkable.ts";
import { callOperation, type Service } from "./openapi-call.ts";
import { compensationArguments } from "./openapi-compensation.ts";

/** One source for each OpenAPI file, with a tool for each operation. */
export function openApiSources({ openapi, redact, limits }: Configuration): ToolSource<Tool<unknown>>[] {
  return Object.entries(openapi).map(([name, api]) => {
    const http = new SignedIn(api, `openapi.${name}`, redact);
    const service = { name, api, http, mostBytes: limits.fileBytes };
    const tools = api.operations.map((operation) => toolOf(service, operation));
    return listSource("worker", tools);
  });
}

function toolOf(service: Service, operation: Operation): Tool<unknown> {
  const { compensate, input, ...policy } = operation.policy;
  let checkable: JsonObject | undefined;
  const tool: Tool<unknown> = {
    ...policy,
    // A file may have hundreds of operations, and only those that are used are worth compiling.
    get input() {
      checkable ??= checkableArguments(input);
      return checkable;
    },
    run: (args, context) => callOperation(service, operation, args as JsonObject, context),
  };
  if (compensate === "none") tool.compensate = compensate;
  if (typeof compensate !== "object") return tool;
  const undoing = service.api.operations.find(({ id }) => id === compensate.operation);
  if (!undoing) throw new Error(`The configuration let through the unknown operation ${compensate.operation}.`);
  tool.compensate = async (args, result, context) => {
    const made = { operation, args: args as JsonObject, result: result as Json };
    return callOperation(service, undoing, await compensationArguments(made, undoing, compensate.args), context);
  };
  return tool;
}
