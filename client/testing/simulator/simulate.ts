import { type Catalogue, pinProcesses } from "../../../activities/logic/effects/tree.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { type Json, own } from "../../../workflows/contract/json.ts";
import { DEFAULT_LIMITS, type Limits } from "../../../workflows/contract/limits.ts";
import { type Directory, directoryOf, type Profile } from "../../../workflows/contract/people.ts";
import { parseWith, problemsText } from "../../../workflows/contract/problems.ts";
import { parseDefinition } from "../../../workflows/definition/checker/parse.ts";
import { type Finding, findingOf, findingText, readDocument } from "../../../workflows/definition/document.ts";
import type { Definition, DefinitionSource } from "../../../workflows/definition/schema.ts";
import type { Calendars } from "../../../workflows/definition/time/calendar.ts";
import { type CalendarsSetting, calendarsSchema } from "../../../workflows/definition/time/calendar-schema.ts";
import { INSTANT_FORM, parseInstant } from "../../../workflows/definition/time/instant.ts";
import type { Effect } from "../../../workflows/engine/core/effects.ts";
import type { Pin } from "../../../workflows/engine/core/state.ts";
import { PATTERNS } from "../../../workflows/patterns/patterns.ts";
import type { Fakes, ModelCall } from "./fakes.ts";
import { InstanceTree, type Start } from "./instance-tree.ts";
import { type KnowledgeSeed, MemoryKnowledge } from "./memory-knowledge.ts";
import { type LearningSeed, MemoryLearning } from "./memory-learning.ts";
import { nodeOfEffect, type Simulation } from "./simulation.ts";

const INSTANCE_ID = "simulated";
const STARTS_AT = "2030-01-01T00:00:00Z";

export interface SimulateOptions
  extends Partial<Pick<Fakes, "tools" | "packs" | "hooks" | "model" | "models" | "summarize">> {
  /** The processes that it may call, besides itself and the patterns. One with its own name is its next version. */
  processes?: readonly (string | DefinitionSource | Definition)[];
  /** What is known at the start, or a store that several simulations share. */
  knowledge?: KnowledgeSeed[] | MemoryKnowledge | undefined;
  /** Reviewed cases and libraries at the start, or a store that several simulations share. */
  learning?: LearningSeed | MemoryLearning | undefined;
  /** The reviews that are taken to have earned their `autonomy`. */
  unattended?: string[] | undefined;
  input?: Json | undefined;
  actor?: string | undefined;
  people?: Record<string, Profile>;
  directory?: Directory;
  /** As in the configuration. */
  calendars?: CalendarsSetting;
  /** By node, the model's answers in order. The last one repeats. A child's node is `node` or `process/node`.
   * `model` answers for any other node. */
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
  onlyReads: (tool: string) => boolean = () => false,
): Definition {
  const document = typeof source === "string" ? readDocument("definition", source) : undefined;
  let findings: Finding[] = document?.findings ?? [];
  if (findings.length === 0) {
    const parsed = parseDefinition(document ? document.value : source, { limits, onlyReads, letsLiteralsFail: true });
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
  const { definition, fakes } = stageOf(source, options);
  const simulation = await openOn(fakes, definition, options);
  await simulation.settle();
  return simulation;
}

/** The checked definition, and all that stands in for the world. Many instances can be opened on it. */
export function stageOf(
  source: string | DefinitionSource | Definition,
  options: SimulateOptions,
): { definition: Definition; fakes: Fakes } {
  const tools = options.tools ?? [];
  const { packs = {}, hooks = {}, models = {} } = options;
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const onlyReads = (name: string): boolean =>
    (own(packs, name) ?? [name]).every((member) => tools.some((tool) => tool.name === member && tool.risk === "read"));
  const definition = definitionFrom(source, limits, onlyReads);
  const nextAnswer = inTurn(options.answers ?? {});
  const model = (call: ModelCall): Json | Promise<Json> => {
    const answer = nextAnswer(`${call.process}/${call.node}`) ?? nextAnswer(call.node);
    if (answer !== undefined) return answer;
    if (!options.model) throw new Error(`No answer is scripted for "${call.node}".`);
    return options.model(call);
  };
  const directory = options.directory ?? directoryOf(options.people ?? {});
  const knowledge =
    options.knowledge instanceof MemoryKnowledge ? options.knowledge : new MemoryKnowledge(options.knowledge);
  const others = (options.processes ?? []).map((other) => definitionFrom(other, limits, onlyReads));
  const catalogue = catalogueOf(
    [definition, ...others],
    (name) => name in packs || tools.some((tool) => tool.name === name),
  );
  const fakes: Fakes = {
    catalogue,
    knowledge,
    learning: options.learning instanceof MemoryLearning ? options.learning : new MemoryLearning(options.learning),
    goesUnattended: ({ node }, { outcome }) => outcome === "notEarned" && options.unattended?.includes(node) === true,
    limits,
    directory,
    calendars: calendarsFrom(options.calendars),
    tools,
    packs,
    hooks,
    model,
    summarize: options.summarize,
    models,
  };
  return { definition, fakes };
}

/** Starts an instance, and does none of its effects yet. */
export async function openOn(
  fakes: Fakes,
  definition: Definition,
  options: Pick<SimulateOptions, "startAt" | "hold" | "roundTrips" | "input" | "actor"> &
    Pick<Start, "prepare" | "behaviours"> & { id?: string },
): Promise<Simulation> {
  const { catalogue } = fakes;
  const { hold = [], id = INSTANCE_ID, prepare, behaviours } = options;
  const startAt = parseInstant(options.startAt ?? STARTS_AT, definition.timeZone);
  if (startAt === undefined) throw new StepwellError("INVALID_INPUT", `startAt must be ${INSTANT_FORM}.`);
  const tree = new InstanceTree(fakes, startAt);
  tree.holds = Array.isArray(hold) ? (effect) => hold.includes(nodeOfEffect(effect) ?? "") : hold;
  tree.roundTrips = options.roundTrips ?? false;
  const process = await catalogue.find(`${definition.name}@1`);
  const processes = await pinProcesses(process, catalogue);
  return tree.open(id, {
    process,
    processes,
    input: options.input,
    startedBy: options.actor ?? null,
    prepare,
    behaviours,
  });
}

function calendarsFrom(setting: CalendarsSetting = {}): Calendars {
  const parsed = parseWith(calendarsSchema, setting);
  if ("problems" in parsed) throw new StepwellError("INVALID_CONFIG", problemsText(parsed.problems, "calendars"));
  return parsed.value;
}

/** Definitions with one name are its versions, in order. `name@version` stands for a hash. */
export function catalogueOf(definitions: Definition[], isTool: Catalogue["isTool"]): Catalogue {
  const versionsOf = (name: string): Definition[] => {
    const versions = definitions.filter((one) => one.name === name);
    return versions.length > 0 ? versions : [own(PATTERNS, name) ?? []].flat();
  };
  const locate = (process: string): { pin: Pin; definition: Definition } => {
    const [name = "", stated] = process.split("@");
    const version = Number(stated ?? versionsOf(name).length);
    const definition = versionsOf(name)[version - 1];
    if (definition) return { pin: { name, version, hash: `${name}@${version}` }, definition };
    throw new StepwellError("UNKNOWN_PROCESS", `The simulation has no process "${process}". Give it in processes.`);
  };
  return { load: async (hash) => locate(hash).definition, find: async (process) => locate(process).pin, isTool };
}
