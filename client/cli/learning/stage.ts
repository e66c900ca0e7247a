import type { Configuration } from "../../../infra/config/configuration.ts";
import { operationPolicies } from "../../../infra/config/openapi.ts";
import { standInTools } from "../../testing/scenarios/simulated.ts";
import type { Fakes } from "../../testing/simulator/fakes.ts";
import { stageOf } from "../../testing/simulator/simulate.ts";

/** The configuration's people, calendars, limits and tool policies, for the pure core. No tool of it can run. */
export function stageIn(configuration: Configuration, tenant: string): Fakes {
  const { limits, calendars, packs } = configuration;
  const tools = standInTools(
    [],
    { packs, tools: [...configuration.tools, ...operationPolicies(configuration.openapi)] },
    [],
    () => null,
  );
  const nothing = { name: "nothing", nodes: { done: { type: "end" as const } } };
  return {
    ...stageOf(nothing, { limits, packs, tools, directory: configuration.directoryOf(tenant) }).fakes,
    calendars,
  };
}
