/** The checks that every tool call passes, wherever it then runs. */

import {
  hasCode,
  isNonRetryable,
  isStepwellError,
  messageOf,
  misconfigured,
  StepwellError,
} from "../../../workflows/contract/errors.ts";
import { inexactNumbers } from "../../../workflows/contract/exact-numbers.ts";
import { isEqual, type Json, type JsonObject } from "../../../workflows/contract/json.ts";
import { isLostConnection } from "../../../workflows/contract/lost-connection.ts";
import { type Problem, problemsText } from "../../../workflows/contract/problems.ts";
import { listed, suggest } from "../../../workflows/contract/text.ts";
import { admitted } from "../../../workflows/definition/json-schema.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { durationMs } from "../../../workflows/definition/time/duration.ts";
import type { ToolFacts } from "../../../workflows/engine/core/state.ts";
import { Refusal } from "./refusal.ts";

/**
 * Where a call runs: on a tool worker, on the workflow worker as a local activity, as an activity of somebody else's
 * worker, or as a child instance.
 */
export type Runner = "worker" | "local" | "foreign" | "process";

/** How the workflow is told the runner. Running instances store these flags, so their names stay. */
const RUNNER_FLAGS: Record<Runner, Pick<ToolFacts, "isLocal" | "isForeign" | "isProcess">> = {
  worker: {},
  local: { isLocal: true },
  foreign: { isForeign: true },
  process: { isProcess: true },
};

/** How a tool may be used: all of it but the code that runs. */
export interface ToolPolicy {
  name: string;
  description?: string;
  input?: object;
  risk?: ToolFacts["risk"];
  scopes?: string[];
  confirm?: boolean;
  assignees?: string[];
  idempotent?: boolean;
  timeout?: string;
  compensate?: unknown;
  /** Arguments that a model may never choose. */
  mustBind?: string[];
  /** The toolbox fills this in from the tool's source. */
  runner?: Runner;
}

/** What zod has in common with other schema libraries: standardschema.dev. */
interface StandardSchema {
  "~standard": {
    validate(value: unknown): Validated | Promise<Validated>;
  };
}
type Validated = { value?: unknown; issues?: { message: string; path?: (PropertyKey | { key: PropertyKey })[] }[] };

export function factsOf({
  risk = "write",
  idempotent,
  compensate,
  confirm = false,
  assignees,
  timeout,
  runner = "worker",
}: ToolPolicy): ToolFacts {
  const undoing = compensate === undefined ? "impossible" : "compensate";
  return {
    risk,
    repeatable: risk === "read" || idempotent === true,
    undo: risk === "read" || compensate === "none" ? "unneeded" : undoing,
    confirm,
    ...RUNNER_FLAGS[runner],
    ...(assignees && { assignees }),
    ...(timeout && { timeoutMs: durationMs(timeout) }),
  };
}

/** Each key is read by name: a tool may be an instance of a class, and a spread would lose its methods and getters. */
export function policyOf(tool: ToolPolicy, runner: Runner): ToolPolicy {
  const { name, description, input, risk, scopes, confirm, assignees, idempotent, timeout, compensate, mustBind } =
    tool;
  const policy = {
    name,
    description,
    input,
    risk,
    scopes,
    confirm,
    assignees,
    idempotent,
    timeout,
    compensate,
    mustBind,
    runner,
  };
  return policy satisfies Record<keyof ToolPolicy, unknown>;
}

/** The facts of the tools that a definition's `tool` nodes call. A model's calls bring their own. */
export async function factsFor(
  definition: Definition,
  toolsNamed: (name: string) => Promise<ToolPolicy[]>,
): Promise<Record<string, ToolFacts>> {
  const used = new Set(Object.values(definition.nodes).flatMap((node) => (node.type === "tool" ? node.tool : [])));
  const found = await Promise.all(
    [...used].map((name) =>
      toolsNamed(name).catch((error) => (hasCode(error, "UNKNOWN_TOOL") ? [] : Promise.reject(error))),
    ),
  );
  return Object.fromEntries(
    found
      .flat()
      .filter(({ name }) => used.has(name))
      .map((tool) => [tool.name, factsOf(tool)]),
  );
}

/** Throws `UNKNOWN_TOOL`. */
export async function factsNamed(
  name: string,
  toolsNamed: (name: string) => Promise<ToolPolicy[]>,
): Promise<ToolFacts> {
  const tool = (await toolsNamed(name)).find((one) => one.name === name);
  if (!tool) throw unknownTool(name, []);
  return factsOf(tool);
}

/** Throws `POLICY_CHANGED` if the workflow has gone by a laxer policy than the tool has now. It then asks for that one. */
export function checkPolicy(name: string, assumed: ToolFacts, now: ToolFacts): void {
  const undoing = ["unneeded", "compensate", "impossible"];
  const isStricter =
    (now.confirm && (!assumed.confirm || !isEqual(now.assignees, assumed.assignees))) ||
    (assumed.risk === "read" && now.risk !== "read") ||
    (assumed.repeatable && !now.repeatable) ||
    undoing.indexOf(now.undo) > undoing.indexOf(assumed.undo);
  if (isStricter) throw new StepwellError("POLICY_CHANGED", `The policy of ${name} has become stricter.`);
}

/** What a tool's failure means. `code` is for one that says nothing more. */
export function codeOfFailure(error: unknown, code: string, isWrite: boolean): string {
  // A tool may know that it does not know. A final refusal keeps its code too, for an `onError` route to go by.
  if (hasCode(error, "OUTCOME_UNKNOWN")) return error.code;
  if (code !== "TOOL_FAILED" || error instanceof Refusal) return code;
  if (isStepwellError(error) && isNonRetryable(error)) return error.code;
  return isWrite && !isNonRetryable(error) && isLostConnection(error) ? "OUTCOME_UNKNOWN" : code;
}

export function unknownTool(name: string, known: string[]): StepwellError {
  return new StepwellError("UNKNOWN_TOOL", `This worker has no tool "${name}".${suggest(name, known)}`);
}

/** `allowed` is the configuration's limit on what a definition may be granted. */
export function checkScopes(tool: ToolPolicy, granted: string[], allowed: string[] | undefined): void {
  const lacking = (tool.scopes ?? []).filter((scope) => !granted.includes(scope) || allowed?.includes(scope) === false);
  if (lacking.length > 0)
    throw misconfigured(
      "FORBIDDEN",
      `${tool.name} needs the scopes ${listed(lacking)}, which this process is not granted.`,
    );
}

/** The arguments as the tool's schema parses them. Throws `INVALID_INPUT`. */
export async function parseArguments({ name, input }: ToolPolicy, args: Json): Promise<unknown> {
  let problems: Problem[] = inexactNumbers(args);
  let value: unknown = args;
  if (problems.length === 0 && input && "~standard" in input) {
    // An author's refinement may throw on a value that it did not expect.
    const validating = async (): Promise<Validated> => (input as StandardSchema)["~standard"].validate(args);
    const result = await validating().catch((error): Validated => ({ issues: [{ message: messageOf(error) }] }));
    value = result.value;
    problems = (result.issues ?? []).map(({ path = [], message }) => ({
      path: path.map((key) => String(typeof key === "object" ? key.key : key)),
      message,
    }));
  } else if (problems.length === 0 && input) ({ value, problems } = admitted(input as JsonObject, args));
  if (problems.length > 0)
    throw new StepwellError("INVALID_INPUT", `The arguments do not fit ${name}: ${problemsText(problems, "args")}`);
  return value;
}
