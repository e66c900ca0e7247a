/** Processes as an agent's tools. The simulator offers them too, so this source is not beside the others. */
import { own } from "../../../workflows/contract/json.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import type { ToolSource } from "./source.ts";

/** `hashes` holds, by name, the version of each process that the instance may call. */
export function processSource(
  hashes: Record<string, string>,
  definitionOf: (hash: string) => Promise<Definition>,
): ToolSource {
  return {
    runner: "process",
    names: Object.keys(hashes),
    async load(wanted) {
      const hash = own(hashes, wanted);
      if (hash === undefined) return [];
      const { name, description = "", input } = await definitionOf(hash);
      // A child compensates its own calls, so starting one needs no undoing.
      return [{ name, description, input: input ?? { type: "object" }, compensate: "none" }];
    },
  };
}
