import { StepwellError } from "../../../workflows/contract/errors.ts";
import { Learning, type NodeName } from "../../sdk/learning.ts";
import { type Calling, recordsOf } from "../common/connect.ts";

export async function learningOf(options: Calling): Promise<Learning> {
  return new Learning(await recordsOf(options), options);
}

export function nodeNamed(text: string): NodeName {
  const [, process, node] = /^(.+)\.([^.]+)$/.exec(text) ?? [];
  if (process && node) return { process, node };
  throw new StepwellError("INVALID_INPUT", `"${text}" must name a process and its node, as in triage.classify.`);
}
