/**
 * The one path of a tool call on a worker: is it known, are its scopes granted, do the arguments fit; then run and keep
 * the result.
 */
import { Context, log } from "@temporalio/activity";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Activity, Tool, ToolContext } from "../../infra/config/tool.ts";
import type { Stores } from "../../infra/stores.ts";
import { offload, resolve, type ValueStore } from "../../workflows/context/values.ts";
import {
  failureOf,
  hasCode,
  isNonRetryable,
  isStepwellError,
  messageOf,
  StepwellError,
} from "../../workflows/contract/errors.ts";
import { isDeeperThan, type Json } from "../../workflows/contract/json.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import type { Foreign, Performer, ToolReply, ToolRequest } from "../../workflows/engine/core/effects.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { toolDocuments } from "../documents/for-tools.ts";
import { knowledgeOf } from "../documents/knowledge.ts";
import { FileSystem, sha256Of } from "../files/file-system.ts";
import { valueStoreOf } from "../files/value-store.ts";
import { VisitFiles } from "../files/working-files.ts";
import { checkScopes, factsOf, parseArguments } from "../logic/tools/policy.ts";
import { PassingFault, untilAvailable, withDeadline } from "../runtime.ts";
import type { WorkerToolbox } from "./sources/table.ts";

type ToolActivities = Pick<Performer<Identity>, "checkTool" | "tool" | "keepResult" | "compensate">;

const WARNINGS_PER_CALL = 20;
/** It passes through the workflow and its history. */
const FOREIGN_ARGUMENT_BYTES = 256 * 1024;

export function toolActivities(stores: Stores, configuration: Configuration, toolbox: WorkerToolbox): ToolActivities {
  const { scopes, limits, redact, redactData } = configuration;
  const storeOf = (instance: Identity): ValueStore =>
    valueStoreOf(new FileSystem(stores, instance), limits.fileBytes, untilAvailable);

  async function check(
    instance: Identity,
    request: ToolRequest,
  ): Promise<{ tool: Tool<unknown>; given: Json; args: unknown }> {
    const tool = await toolbox.one(request.tool);
    checkScopes(tool, request.scopes, scopes);
    const given = await resolve(request.args, storeOf(instance));
    return { tool, given, args: await parseArguments(tool, given) };
  }

  async function keep(
    instance: Identity,
    tool: Tool<unknown>,
    returned: unknown,
    inlineBytes: number = limits.inlineValueBytes,
  ): Promise<Json> {
    try {
      const result: Json = JSON.parse(redactData(JSON.stringify(returned) ?? "null"));
      if (isDeeperThan(result, limits.nestingLevels))
        throw new StepwellError("TOO_LARGE", `It is nested deeper than ${limits.nestingLevels} levels.`);
      return await offload(result, storeOf(instance), inlineBytes);
    } catch (error) {
      // A plain failure would invite a retry of something that has in fact been done.
      const { code, message } = failureOf(error, "INVALID_OUTPUT");
      throw new StepwellError(
        tool.risk === "read" ? code : "OUTCOME_UNKNOWN",
        `${tool.name} ran, but its result cannot be kept. ${message}`,
      );
    }
  }

  function contextFor(
    instance: Identity,
    node: string,
    idempotencyKey: string,
    files: VisitFiles,
  ): Omit<ToolContext, "signal" | "warn"> {
    const { id, tenant } = instance;
    const documents = toolDocuments(stores.database, configuration, instance, idempotencyKey);
    const knowledge = knowledgeOf(stores.database, tenant);
    return { idempotencyKey, instanceId: id, tenant, node, files, documents, knowledge };
  }

  return {
    async checkTool(instance, request) {
      const { tool, given, args } = await check(instance, request);
      const idempotencyKey = keyOf(instance, `${request.visit}:${request.call}`, given);
      return tool.activity ? foreign(tool.activity, { args, idempotencyKey }) : null;
    },

    async keepResult(instance, { tool, returned, inlineBytes }) {
      return { result: await keep(instance, await toolbox.one(tool), returned, inlineBytes) };
    },

    async tool(instance, request) {
      const { tool, given, args } = await check(instance, request);
      const run = tool.run?.bind(tool);
      // The workflow went by the configuration that its instance started with.
      if (!run)
        throw new StepwellError("INVALID_CONFIG", `${tool.name} has become an activity since the instance started.`);
      if (Context.current().info.attempt > 1 && !factsOf(tool).repeatable) {
        throw new StepwellError("OUTCOME_UNKNOWN", `${tool.name} is no longer idempotent, so it was not tried again.`);
      }
      const files = new VisitFiles(stores, instance, request.visit, request.files, limits.fileBytes);
      const context = contextFor(
        instance,
        request.node,
        keyOf(instance, `${request.visit}:${request.call}`, given),
        files,
      );
      const warnings: NonNullable<ToolReply["warnings"]> = [];
      const warn = (code: string, message: string): void => {
        const kept = (text: string, length: number): string => excerpt(redact(String(text)), length);
        if (warnings.length < WARNINGS_PER_CALL) warnings.push({ code: kept(code, 64), message: kept(message, 500) });
      };
      const returned = await calling(tool.name, request.timeoutMs, "TOOL_FAILED", (signal) =>
        run(args, { ...context, signal, warn }),
      );
      return {
        result: await keep(instance, tool, returned, request.inlineBytes),
        ...(files.written && { files: files.written }),
        ...(warnings.length > 0 && { warnings }),
      };
    },

    async compensate(sender, { call, timeoutMs }) {
      const { node, ...instance } = { ...sender, node: call.node, ...call.by };
      const tool = await toolbox.one(call.tool);
      const { compensate } = tool;
      if (compensate === "none") return null;
      if (!compensate) throw new StepwellError("COMPENSATION_FAILED", `${tool.name} no longer has a compensate.`);
      const [given, result] = await Promise.all([
        resolve(call.args, storeOf(instance)),
        resolve(call.result, storeOf(instance)),
      ]);
      const args = await parseArguments(tool, given);
      const idempotencyKey = keyOf(instance, `${call.key}:compensate`, given);
      if (typeof compensate === "object") return foreign(compensate, { args, result, idempotencyKey });
      const files = new VisitFiles(stores, instance, Number.parseInt(call.key, 10), call.files, limits.fileBytes);
      const context = contextFor(instance, node, idempotencyKey, files);
      await calling(`Compensating ${tool.name}`, timeoutMs, "COMPENSATION_FAILED", (signal) =>
        compensate.call(tool, args, result, {
          ...context,
          signal,
          warn: (code, message) => log.warn(redact(`${code}: ${message}`)),
        }),
      );
      return null;
    },
  };
}

function keyOf({ uid }: Identity, call: string, args: Json): string {
  return `${uid}:${call}:${sha256Of(JSON.stringify(args)).slice(0, 16)}`;
}

function foreign({ type, taskQueue }: Activity, argument: object): Foreign {
  const text = JSON.stringify(argument);
  if (Buffer.byteLength(text) > FOREIGN_ARGUMENT_BYTES)
    throw new StepwellError(
      "TOO_LARGE",
      `The argument of the activity ${type} may have ${FOREIGN_ARGUMENT_BYTES} bytes at most.`,
    );
  return { type, taskQueue, argument: JSON.parse(text) };
}

/** Whether there is another attempt is for the workflow to say, unless the error has `nonRetryable: true`. */
export function calling(
  what: string,
  timeoutMs: number,
  code: string,
  run: (signal: AbortSignal) => unknown,
): Promise<unknown> {
  return withDeadline(timeoutMs, what, async (signal) => {
    try {
      return await run(signal);
    } catch (error) {
      // A tool may know that it does not know, as when its connection broke after the request had gone. A final
      // refusal keeps its code too, for an `onError` route to go by.
      const keepsCode = hasCode(error, "OUTCOME_UNKNOWN") || (code === "TOOL_FAILED" && isNonRetryable(error));
      const reported = keepsCode && isStepwellError(error) ? error.code : code;
      throw new (isNonRetryable(error) ? StepwellError : PassingFault)(reported, `${what} failed: ${messageOf(error)}`);
    }
  });
}
