import { type Failure, failureOf, isStepwellError, StepwellError } from "../../workflows/contract/errors.ts";
import type { HookName } from "../../workflows/contract/events.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import { type Json, own } from "../../workflows/contract/json.ts";
import { DEFAULT_LIMITS, type Limits } from "../../workflows/contract/limits.ts";
import { type Directory, directoryOf, type Profile } from "../../workflows/contract/people.ts";
import { type Finding, findingOf, findingText, readDocument } from "../../workflows/definition/document.ts";
import { parseDefinition } from "../../workflows/definition/parse.ts";
import type { Definition, DefinitionSource } from "../../workflows/definition/schema.ts";
import type { Effect } from "../../workflows/engine/effects.ts";
import { acceptInput } from "../../workflows/engine/remote/open.ts";
import { factsFor } from "../../workflows/engine/remote/tools.ts";
import { initialState } from "../../workflows/engine/step.ts";
import { MemoryRecords } from "./memory-records.ts";
import { nodeOfEffect, Simulation } from "./simulation.ts";
import { type Cast, type ModelCall, type Trace, worldOf } from "./world.ts";

const INSTANCE_ID = "simulated";
const STARTS_AT = "2030-01-01T00:00:00Z";

export interface SimulateOptions extends Partial<Pick<Cast, "tools" | "packs" | "hooks" | "model" | "models">> {
  input?: Json | undefined;
  actor?: string | undefined;
  people?: Record<string, Profile>;
  directory?: Directory;
  /** By node, the model's answers in order. The last one repeats. `model` answers for any other node. */
  answers?: Record<string, Json[]>;
  limits?: Partial<Limits>;
  /** The nodes whose calls stay running until `release`, or a test for any effect. */
  hold?: string[] | ((effect: Effect) => boolean);
  /** Passes the state through JSON after every input. */
  roundTrips?: boolean;
  /** The virtual time at the start, in ISO 8601. */
  startAt?: string | undefined;
}

/** A checked definition from YAML text or an object. Throws `INVALID_DEFINITION` with every finding. */
export function definitionFrom(
  source: string | DefinitionSource | Definition,
  limits: Limits = DEFAULT_LIMITS,
): Definition {
  const document = typeof source === "string" ? readDocument("definition", source) : undefined;
  let findings: Finding[] = document?.findings ?? [];
  if (findings.length === 0) {
    const parsed = parseDefinition(document ? document.value : source, { limits });
    if ("definition" in parsed) return parsed.definition;
    findings = parsed.problems.map((problem) => document?.locate(problem) ?? findingOf("definition", problem));
  }
  throw new StepwellError("INVALID_DEFINITION", findings.map(findingText).join("\n"));
}

/** Gives each of a key's values in turn, and then the last one again and again. */
export function inTurn<T>(lists: Record<string, T[]>): (key: string) => T | undefined {
  const used = new Map<string, number>();
  return (key) => {
    const list = own(lists, key) ?? [];
    const count = used.get(key) ?? 0;
    used.set(key, count + 1);
    return list[Math.min(count, list.length - 1)];
  };
}

/** Starts an instance on the pure core, and runs it until it ends or waits. */
export async function simulate(
  source: string | DefinitionSource | Definition,
  options: SimulateOptions = {},
): Promise<Simulation> {
  const { tools = [], packs = {}, hooks = {}, models = {}, hold = [] } = options;
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const definition = definitionFrom(source, limits);
  const nextAnswer = inTurn(options.answers ?? {});
  const model = (call: ModelCall): Json | Promise<Json> => {
    const answer = nextAnswer(call.node);
    if (answer !== undefined) return answer;
    if (!options.model) throw new Error(`No answer is scripted for "${call.node}".`);
    return options.model(call);
  };
  const records = new MemoryRecords(INSTANCE_ID);
  const trace: Trace = { modelCalls: [], toolCalls: [], compensations: [] };
  const directory = options.directory ?? directoryOf(options.people ?? {});
  const world = worldOf({ definition, limits, directory, tools, packs, hooks, model, models }, records, trace);

  let refusal: Failure | undefined;
  const input = await acceptInput(definition, options.input, limits, records).catch((error) => {
    if (!isStepwellError(error)) throw error;
    refusal = failureOf(error);
    return null;
  });
  const now = Date.parse(options.startAt ?? STARTS_AT);
  const state = initialState(
    {
      identity: { uid: INSTANCE_ID, id: INSTANCE_ID, tenant: DEFAULT_TENANT },
      process: { name: definition.name, version: 1, hash: "" },
      startedBy: options.actor ?? null,
      settings: {
        limits,
        tools: await factsFor(definition, async () => tools),
        hooks: Object.keys(hooks) as HookName[],
      },
      input,
    },
    now,
  );
  const simulation = new Simulation({ definition, state, records, world, trace, now });
  simulation.holds = Array.isArray(hold) ? (effect) => hold.includes(nodeOfEffect(effect) ?? "") : hold;
  simulation.roundTrips = options.roundTrips ?? false;
  simulation.feed({ type: "start", refusal });
  await simulation.settle();
  return simulation;
}
