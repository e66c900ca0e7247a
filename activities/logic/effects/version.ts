import { offload, resolve, type ValueStore } from "../../../workflows/context/values.ts";
import { isEqual } from "../../../workflows/contract/json.ts";
import type { Limits } from "../../../workflows/contract/limits.ts";
import { fitted } from "../../../workflows/definition/json-schema.ts";
import type { ReplyTo, Request } from "../../../workflows/engine/core/effects.ts";
import { factsFor, type ToolPolicy } from "../tools/policy.ts";
import { requireFit } from "./open.ts";
import { type Catalogue, pinProcesses } from "./tree.ts";

interface Ports {
  catalogue: Catalogue;
  store: ValueStore;
  limits: Limits;
  toolsNamed(name: string): Promise<ToolPolicy[]>;
}

/** The `version` effect. */
export async function loadVersion(
  request: Request<"version">,
  { catalogue, store, limits, toolsNamed }: Ports,
): Promise<ReplyTo<"version">> {
  const process = await catalogue.find(request.process);
  const definition = await catalogue.load(process.hash);
  const before = await resolve(request.input, store);
  // Its numbers were accepted when it started, so only the new schema can speak against them.
  const { value: input, problems } = fitted(definition.input ?? {}, before);
  requireFit(definition, problems);
  return {
    process,
    definition,
    ...(!isEqual(input, before) && { input: await offload(input, store, limits.inlineValueBytes) }),
    tools: await factsFor(definition, toolsNamed),
    processes: await pinProcesses(process, catalogue),
  };
}
