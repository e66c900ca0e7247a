import type { Definitions } from "../../../activities/records/definitions.ts";
import type { ProcessSummary } from "./shapes.ts";

/** The latest version of each process, with what somebody needs in order to choose one. */
export async function listCatalogue(definitions: Definitions): Promise<Omit<ProcessSummary, "mayStart">[]> {
  const summaries: Omit<ProcessSummary, "mayStart">[] = [];
  for (const row of await definitions.list()) {
    const { hash } = await definitions.find(`${row.name}@${row.version}`);
    const { description = null, nodes, input } = await definitions.load(hash);
    summaries.push({
      ...row,
      description,
      converses: Object.values(nodes).some((node) => node.type === "conversation"),
      needsInput: Array.isArray(input?.required) && input.required.length > 0,
    });
  }
  return summaries;
}
