/** What an agent's record was earned with. When any of it changes, the record starts again. */
import { fingerprint } from "../../../workflows/contract/hash.ts";
import { type Json, toJson } from "../../../workflows/contract/json.ts";
import { nodeOf } from "../../../workflows/definition/lookup.ts";
import { reviewerOf } from "../../../workflows/definition/reviews.ts";
import type { Definition, NodeOf } from "../../../workflows/definition/schema.ts";

/** The part that lies in the definition. `when` counts, since small amounts are no evidence for large ones. */
export function designOf(definition: Definition, id: string): string {
  const agent = nodeOf(definition, id) as NodeOf<"agent">;
  const { prompt, system, model, params, output, reads, trusted, attach, tools, check, minConfidence } = agent;
  const { examples, retrieve, knowledge, maxTokens } = agent;
  const when = reviewerOf(definition, id)?.node.autonomy?.when;
  return fingerprint(
    toJson({
      ...{ shared: definition.system, prompt, system, model, params, output, reads, trusted, attach, tools, check },
      ...{ minConfidence, examples, retrieve, knowledge, maxTokens, when },
    }),
  );
}

/** `models` tells which model answered, with which settings, and which one compared the cases. */
export function setupOf(definition: Definition, id: string, models: Json): string {
  return `${designOf(definition, id)}:${fingerprint(models)}`;
}
