/** What stands in for the workers when a process runs on the pure core. Prompts and checks are the real ones. */
import { applyDelta } from "../../workflows/context/parts.ts";
import { estimateTokens } from "../../workflows/context/tokens.ts";
import { hold, resolve } from "../../workflows/context/values.ts";
import { failureOf, isNonRetryable, StepwellError } from "../../workflows/contract/errors.ts";
import type { HookName } from "../../workflows/contract/events.ts";
import { type Json, type JsonObject, own } from "../../workflows/contract/json.ts";
import type { Limits } from "../../workflows/contract/limits.ts";
import type { Directory } from "../../workflows/contract/people.ts";
import { asText } from "../../workflows/contract/text.ts";
import type { Definition } from "../../workflows/definition/schema.ts";
import type { HookRequest, Performer, ToolRequest } from "../../workflows/engine/effects.ts";
import { evaluateJob } from "../../workflows/engine/remote/evaluate.ts";
import { hookReply } from "../../workflows/engine/remote/hooks.ts";
import { admitCaller, listPeople } from "../../workflows/engine/remote/people.ts";
import { locateVisit, restoreTarget } from "../../workflows/engine/remote/restore.ts";
import { checkScopes, findTool, parseArguments, type ToolPolicy } from "../../workflows/engine/remote/tools.ts";
import { type ChatReply, type ChatRequest, takeTurn, usageOf } from "../../workflows/nodes/agent/turn.ts";
import type { MemoryRecords } from "./memory-records.ts";

export interface Place {
  node: string;
  visit: number;
}

/** Throw a `StepwellError` with the code `TIMEOUT` from `run` to stand for a worker that died. */
export interface SimulatedTool extends ToolPolicy {
  run?(args: Json, place: Place): unknown;
  compensate?: "none" | ((args: Json, result: Json, place: Place) => unknown);
}

export interface ModelCall extends Place {
  /** The user message. */
  prompt: string;
  messages: ChatRequest["messages"];
}

export interface Cast {
  definition: Definition;
  limits: Limits;
  directory: Directory;
  tools: SimulatedTool[];
  hooks: Partial<Record<HookName, (event: HookRequest["event"]) => unknown>>;
  /** Anything but a string is answered as its JSON. */
  model(call: ModelCall): Json | Promise<Json>;
  models: Record<string, { contextTokens?: number | undefined; price?: { input: number; output: number } | undefined }>;
}

/** What the process did to the world, in order. */
export interface Trace {
  modelCalls: ModelCall[];
  toolCalls: (Place & { tool: string; args: Json })[];
  compensations: (Place & { tool: string; args: Json; result: Json })[];
}

/** Each effect is given the virtual time in the place of an instance. */
export function worldOf(cast: Cast, records: MemoryRecords, trace: Trace): Performer<number> {
  const { definition, limits, directory, tools } = cast;
  const contexts = new Map<string, JsonObject>();

  async function check(request: ToolRequest): Promise<{ tool: SimulatedTool; args: Json }> {
    const tool = findTool(tools, request.tool);
    checkScopes(tool, request.scopes, undefined);
    return { tool, args: (await parseArguments(tool, await resolve(request.args, records))) as Json };
  }

  async function chat({ messages, model }: ChatRequest, place: Place): Promise<ChatReply> {
    const call: ModelCall = { ...place, messages, prompt: messages.at(-1)?.content ?? "" };
    trace.modelCalls.push(call);
    const text = asText(await failingAs("MODEL_FAILED", () => cast.model(call)));
    const sent = estimateTokens(messages.map(({ content }) => content).join(""));
    return {
      text,
      finishReason: "stop",
      model: "scripted",
      usage: usageOf(sent, estimateTokens(text), own(cast.models, model)?.price),
    };
  }

  return {
    async model(_now, request) {
      const { node, visit, context } = request;
      const parts = applyDelta(contexts.get(context.base ?? "") ?? {}, context);
      const hash = String(contexts.size);
      contexts.set(hash, parts);
      const windowOf = (model: string): number | undefined => own(cast.models, model)?.contextTokens;
      const reply = await takeTurn({
        definition,
        request,
        parts,
        store: records,
        limits,
        windowOf,
        chat: (one) => chat(one, { node, visit }),
      });
      return { ...reply, context: hash };
    },
    checkTool: (_now, request) => check(request).then(() => null),
    async tool(_now, request) {
      const { node, visit } = request;
      const { tool, args } = await check(request);
      trace.toolCalls.push({ node, visit, tool: tool.name, args });
      const result = await failingAs("TOOL_FAILED", () => tool.run?.(args, { node, visit }));
      return { result: await hold(JSON.parse(JSON.stringify(result ?? null)), records, limits.inlineValueBytes) };
    },
    async compensate(_now, { call }) {
      const { node, visit, tool } = call;
      const { compensate } = findTool(tools, tool);
      const [args, result] = [await resolve(call.args, records), await resolve(call.result, records)];
      if (typeof compensate === "function")
        await failingAs("COMPENSATION_FAILED", () => compensate(args, result, { node, visit }));
      trace.compensations.push({ node, visit, tool, args, result });
      return null;
    },
    async hook(_now, { hook, event }) {
      return hookReply(hook, event, await failingAs("HOOK_FAILED", () => cast.hooks[hook]?.(event)));
    },
    evaluate: (_now, job) => evaluateJob(job, records),
    admit: (now, request) => admitCaller(request, directory, records, now),
    people: (_now, request) => listPeople(request, directory),
    locate: async (_now, { visit }) => ({ target: await locateVisit(visit, records) }),
    calls: async (_now, { spans }) => records.callsToCompensate(spans),
    restore: (_now, request) => restoreTarget(request, records),
  };
}

async function failingAs<T>(
  code: "MODEL_FAILED" | "TOOL_FAILED" | "COMPENSATION_FAILED" | "HOOK_FAILED",
  run: () => T | Promise<T>,
): Promise<T> {
  try {
    return await run();
  } catch (error) {
    const failure = failureOf(error, code);
    throw Object.assign(new StepwellError(failure.code, failure.message), { isPassing: !isNonRetryable(error) });
  }
}
