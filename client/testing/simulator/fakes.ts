/** Who plays the model, the tools and the people in a simulation, and what they were asked. */

import type { TurnPorts } from "../../../activities/logic/agent/turn.ts";
import type { ChatRequest, Price } from "../../../activities/logic/answers/chat.ts";
import type { Catalogue } from "../../../activities/logic/effects/tree.ts";
import { codeOfFailure, type ToolPolicy } from "../../../activities/logic/tools/policy.ts";
import { listSource } from "../../../activities/logic/tools/source.ts";
import { Toolbox } from "../../../activities/logic/tools/toolbox.ts";
import { errorOf, failureOf, isNonRetryable, isStepwellError, messageOf } from "../../../workflows/contract/errors.ts";
import type { EventOfHook, HookName } from "../../../workflows/contract/events.ts";
import type { Json, JsonObject } from "../../../workflows/contract/json.ts";
import type { CaseOutcome } from "../../../workflows/contract/learning.ts";
import type { Limits } from "../../../workflows/contract/limits.ts";
import type { Directory } from "../../../workflows/contract/people.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import type { Calendars } from "../../../workflows/definition/time/calendar.ts";
import type { State } from "../../../workflows/engine/core/state.ts";
import type { MemoryKnowledge } from "./memory-knowledge.ts";
import type { MemoryLearning } from "./memory-learning.ts";
import type { MemoryRecords } from "./memory-records.ts";

export interface Place {
  node: string;
  visit: number;
  /** Only in a child instance. */
  process?: string;
}

/** The instance that an effect is done for. */
export interface Actor {
  readonly definition: Definition;
  readonly state: State;
  readonly records: MemoryRecords;
  readonly now: number;
}

/** Throw a `StepwellError` with the code `TIMEOUT` from `run` to stand for a worker that died. */
export interface SimulatedTool extends Omit<ToolPolicy, "runner"> {
  /** These two are taken so that a configured tool fits. In a simulation, every tool runs in the same place. */
  local?: boolean;
  activity?: object | undefined;
  run?(args: Json, place: Place): unknown;
  compensate?: "none" | ((args: Json, result: Json, place: Place) => unknown);
}

export interface ModelCall extends Place {
  /** The last user message. */
  prompt: string;
  messages: ChatRequest["messages"];
  tools: NonNullable<ChatRequest["tools"]>;
  /** The schema that the answer must fit. */
  output?: JsonObject;
}

export interface Fakes {
  catalogue: Catalogue;
  knowledge: MemoryKnowledge;
  learning: MemoryLearning;
  /** Lets a review go unattended whatever the evidence. `isAllowed` is whether its `autonomy.when` holds. */
  goesUnattended(review: Place, found: { outcome: CaseOutcome; isAllowed: boolean }): boolean;
  /** For an evaluation: real parts in the place of the scripted ones. */
  ports?: Partial<Pick<TurnPorts, "chat" | "windowOf" | "readAttachment" | "learning">> | undefined;
  limits: Limits;
  directory: Directory;
  calendars: Calendars;
  tools: SimulatedTool[];
  packs: Record<string, string[]>;
  hooks: { [Name in HookName]?: (event: EventOfHook<Name>) => unknown };
  /** `{ $reply }` can call tools. Anything else but a string is answered as its JSON. */
  model(call: ModelCall): Json | Promise<Json>;
  /** The same for summaries. Without it they are the deterministic ones, and cost no call. */
  summarize?: Fakes["model"] | undefined;
  models: Record<string, { contextTokens?: number | undefined; price?: Price | undefined }>;
}

/** What the process did to the world, in order. */
export interface Trace {
  modelCalls: ModelCall[];
  summaryCalls: ModelCall[];
  toolCalls: (Place & { tool: string; args: Json })[];
  compensations: (Place & { tool: string; args: Json; result: Json })[];
}

export function placeOf({ state, definition }: Actor, { node, visit }: Place): Place {
  return { node, visit, ...(state.ancestry && { process: definition.name }) };
}

export async function failingAs<T>(
  code: "MODEL_FAILED" | "TOOL_FAILED" | "COMPENSATION_FAILED" | "HOOK_FAILED",
  run: () => T | Promise<T>,
  isWrite = false,
): Promise<T> {
  try {
    return await run();
  } catch (error) {
    const failure = isStepwellError(error)
      ? failureOf(error)
      : { code: codeOfFailure(error, code, isWrite), message: messageOf(error) };
    throw Object.assign(errorOf(failure), { isPassing: !isNonRetryable(error) });
  }
}

export function fakeToolbox({ tools, packs }: Fakes): Toolbox<SimulatedTool> {
  return new Toolbox([listSource("worker", tools)], packs);
}
