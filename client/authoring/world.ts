/** What stands in for the workers when a process runs on the pure core. Prompts and checks are the real ones. */
import { applyDelta } from "../../workflows/context/parts.ts";
import { countTokens } from "../../workflows/context/tokenizer.ts";
import { hold, resolve } from "../../workflows/context/values.ts";
import { BUDGET_KEYS } from "../../workflows/contract/budget.ts";
import { failureOf, isNonRetryable, StepwellError } from "../../workflows/contract/errors.ts";
import type { HookName } from "../../workflows/contract/events.ts";
import { addUsage, NO_USAGE } from "../../workflows/contract/instance.ts";
import { isObject, type Json, type JsonObject, own } from "../../workflows/contract/json.ts";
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
import { type ChatReply, type ChatRequest, type Price, usageOf } from "../../workflows/nodes/agent/chat.ts";
import { takeTurn } from "../../workflows/nodes/agent/turn.ts";
import type { MemoryRecords } from "./memory-records.ts";
import type { ScriptedReply } from "./scripted-model.ts";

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
  /** The last user message. */
  prompt: string;
  messages: ChatRequest["messages"];
  tools: NonNullable<ChatRequest["tools"]>;
}

export interface Cast {
  definition: Definition;
  limits: Limits;
  directory: Directory;
  tools: SimulatedTool[];
  packs: Record<string, string[]>;
  hooks: Partial<Record<HookName, (event: HookRequest["event"]) => unknown>>;
  /** `{ $reply }` can call tools. Anything else but a string is answered as its JSON. */
  model(call: ModelCall): Json | Promise<Json>;
  models: Record<string, { contextTokens?: number | undefined; price?: Price | undefined }>;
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
  let spent = NO_USAGE;
  const contexts = new Map<string, JsonObject>();

  async function check(request: ToolRequest): Promise<{ tool: SimulatedTool; args: Json }> {
    const tool = findTool(tools, request.tool);
    checkScopes(tool, request.scopes, undefined);
    return { tool, args: (await parseArguments(tool, await resolve(request.args, records))) as Json };
  }

  async function chat(
    { messages, model, tools: specs = [] }: ChatRequest,
    place: Place,
    inputTokens: number,
  ): Promise<ChatReply> {
    const call: ModelCall = {
      ...place,
      messages,
      tools: specs,
      prompt: messages.findLast(({ role }) => role === "user")?.content ?? "",
    };
    trace.modelCalls.push(call);
    const given = await failingAs("MODEL_FAILED", () => cast.model(call));
    const {
      content = "",
      reasoning,
      toolCalls = [],
      finishReason,
      logprobs,
    } = isObject(given) && isObject(given.$reply)
      ? (given.$reply as ScriptedReply)
      : ({ content: given } as ScriptedReply);
    const usage = usageOf({ input: inputTokens, output: countTokens(asText(given)) }, own(cast.models, model)?.price);
    spent = addUsage(spent, usage);
    return {
      text: asText(content),
      reasoning,
      toolCalls: toolCalls.map(({ id, name, arguments: args = {} }, at) => ({
        id: id ?? `call_${spent.calls}_${at}`,
        name,
        arguments: asText(args),
      })),
      finishReason: finishReason ?? (toolCalls.length > 0 ? "tool_calls" : "stop"),
      confidence: logprobs && Math.exp(logprobs.reduce((sum, one) => sum + one, 0) / logprobs.length),
      model: "scripted",
      usage,
    };
  }

  return {
    async model(_now, request) {
      const { node, visit, context } = request;
      // Calls take turns here, so nothing has to be reserved.
      const exhausted = BUDGET_KEYS.find(
        (key) => spent[key] >= (request.caps.instance[key] ?? Number.POSITIVE_INFINITY),
      );
      if (exhausted)
        throw new StepwellError(
          "BUDGET_EXCEEDED",
          `The instance's budget has no room for another call: ${exhausted} is spent.`,
        );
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
        chat: (one, { total }) => chat(one, { node, visit }, total),
        toolsNamed: async (name) => (own(cast.packs, name) ?? [name]).map((member) => findTool(tools, member)),
        readAttachment: async () => ({
          mediaType: "text/plain",
          bytes: new TextEncoder().encode("(A simulation has no files.)"),
        }),
        readOriginal: (of) =>
          resolve(
            records.events.find((event) => event.type === "node.completed" && event.visit === of)?.data.output ?? null,
            records,
          ),
      });
      return { ...reply, context: hash };
    },
    checkTool: (_now, request) => check(request).then(() => null),
    async tool(_now, request) {
      const { node, visit } = request;
      const { tool, args } = await check(request);
      trace.toolCalls.push({ node, visit, tool: tool.name, args });
      const result = await failingAs("TOOL_FAILED", () => tool.run?.(args, { node, visit }));
      return {
        result: await hold(
          JSON.parse(JSON.stringify(result ?? null)),
          records,
          request.inlineBytes ?? limits.inlineValueBytes,
        ),
      };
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
    slot: async () => null,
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
