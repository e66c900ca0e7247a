import { own } from "../../contract/json.ts";
import { durationMs } from "../../definition/duration.ts";
import type { NodeOf } from "../../definition/schema.ts";
import { pathTemplates } from "../../definition/template.ts";
import { evaluate } from "../../engine/compute.ts";
import type { NodeBehaviour } from "../../engine/node-type.ts";
import { emit, type Run } from "../../engine/run.ts";
import type { Visit } from "../../engine/state.ts";
import { askModel } from "./ask-model.ts";

type Agent = NodeOf<"agent">;

export const agent: NodeBehaviour<Agent> = {
  perform(run, visit, node) {
    const next = { route: node.next };
    const inputHash = inputHashOf(run, visit, node);
    const earlier = own(run.state.earlier, visit.node);
    if (inputHash !== undefined && earlier?.inputHash === inputHash && !visit.working.data._feedback) {
      emit(run, "node.reused", { node: visit.node, visit: visit.id }, { from: earlier.visit });
      return { output: earlier.output, next, inputHash };
    }
    const timeoutMs = node.timeout === undefined ? undefined : durationMs(node.timeout);
    const templates = [node.prompt, pathTemplates(node.reads ?? [])];
    const output = askModel(run, visit, { templates, timeoutMs, attempts: node.retry?.attempts });
    return inputHash === undefined ? { output, next } : { output, next, inputHash };
  },
  skip: (_run, _visit, node, output) => ({ output, next: { route: node.next } }),
  skipForm: (node) => node.output && { ...node.output, "x-optional": true },
};

/** Only a node with `reads` has an input that can come out the same twice: any other sees HISTORY. */
function inputHashOf(run: Run, visit: Visit, { prompt, reads }: Agent): string | undefined {
  if (!reads) return undefined;
  return String(
    evaluate(run, visit, "input", { kind: "digest", templates: { prompt, reads: pathTemplates(reads) } }).hash,
  );
}
