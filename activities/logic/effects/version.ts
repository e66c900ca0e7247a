import { resolve, type ValueStore } from "../../../workflows/context/values.ts";
import type { Limits } from "../../../workflows/contract/limits.ts";
import type { ReplyTo, Request } from "../../../workflows/engine/core/effects.ts";
import { factsFor, type ToolPolicy } from "../tools/policy.ts";
import { checkInput } from "./open.ts";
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
  checkInput(definition, await resolve(request.input, store), limits);
  return {
    process,
    definition,
    tools: await factsFor(definition, toolsNamed),
    processes: await pinProcesses(process, catalogue),
  };
}
