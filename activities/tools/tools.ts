/**
 * The one path of a tool call on a worker: is it known, are its scopes granted, do the arguments fit; then run and keep
 * the result.
 */

import { Context, log } from "@temporalio/activity";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Activity, Tool, ToolContext } from "../../infra/config/tool.ts";
import type { Stores } from "../../infra/stores.ts";
import { offload, resolve, type ValueStore } from "../../workflows/context/values.ts";
import { failureOf, hasCode, messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { fingerprint } from "../../workflows/contract/hash.ts";
import { isDeeperThan, type Json } from "../../workflows/contract/json.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import type { Foreign, Performer, ToolReply, ToolRequest } from "../../workflows/engine/core/effects.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { toolDocuments, toolKnowledge } from "../documents/for-tools.ts";
import { FileSystem, sha256Of } from "../files/file-system.ts";
import { valueStoreOf } from "../files/value-store.ts";
import { VisitFiles } from "../files/working-files.ts";
import { callKeyOf, makerOf } from "../logic/effects/calls.ts";
import { checkPolicy, checkScopes, factsNamed, factsOf, parseArguments } from "../logic/tools/policy.ts";
import { requireExact, resultJson } from "../logic/tools/result.ts";
import { recordedCall } from "../records/calls.ts";
import { PassingFault, untilAvailable } from "../runtime.ts";
import { calling } from "./calling.ts";
import type { WorkerToolbox } from "./sources/table.ts";
import { type Note, noteWrite } from "./write-ahead.ts";

type ToolActivities = Pick<Performer<Identity>, "toolFacts" | "checkTool" | "tool" | "keepResult" | "compensate">;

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
    if (request.making) checkPolicy(tool.name, request.making.facts, factsOf(tool));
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
      const result: Json = JSON.parse(redactData(resultJson(returned)));
      if (isDeeperThan(result, limits.nestingLevels))
        throw new StepwellError("TOO_LARGE", `It is nested deeper than ${limits.nestingLevels} levels.`);
      requireExact(result);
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
    const knowledge = toolKnowledge(stores.database, configuration, instance);
    return { idempotencyKey, instanceId: id, tenant, node, files, documents, knowledge };
  }

  /** Engine 1 does not say which try it is making, so its calls are not noted. */
  async function note(instance: Identity, request: ToolRequest): Promise<Note | undefined> {
    const isWrite = request.making !== undefined && request.making.facts.risk !== "read";
    return isWrite ? noteWrite(stores.database, instance, request) : undefined;
  }

  /** The result of a call that was made before a reset, if it is on record and still stands. */
  async function madeBeforeReset({ uid }: Identity, request: ToolRequest): Promise<ToolReply | undefined> {
    const { tool, args } = request;
    const { body, compensated } =
      (await untilAvailable(() => recordedCall(stores.database, uid, callKeyOf(request)))) ?? {};
    if (!body || compensated || body.tool !== tool || fingerprint(body.args) !== fingerprint(args)) return undefined;
    return { result: body.result, ...(body.files.length > 0 && { files: body.files }), wasMadeBefore: true };
  }

  return {
    toolFacts: (_instance, { tool }) => factsNamed(tool, (name) => toolbox.policies(name)),

    async checkTool(instance, request) {
      const { tool, given, args } = await check(instance, request);
      if ((await note(instance, request))?.wasBegunBeforeReset && !tool.idempotent) throw begunBeforeReset();
      const idempotencyKey = idempotencyKeyOf(instance, callKeyOf(request), given);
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
      const noted = await note(instance, request);
      if (noted?.wasBegunBeforeReset) {
        const before = await madeBeforeReset(instance, request);
        if (before) return before;
        if (!tool.idempotent) throw begunBeforeReset();
      }
      const files = new VisitFiles(stores, instance, request.visit, request.files, limits.fileBytes);
      const context = contextFor(instance, request.node, idempotencyKeyOf(instance, callKeyOf(request), given), files);
      const warnings: NonNullable<ToolReply["warnings"]> = [];
      const warn = (code: string, message: string): void => {
        const kept = (text: string, length: number): string => excerpt(redact(String(text)), length);
        if (warnings.length < WARNINGS_PER_CALL) warnings.push({ code: kept(code, 64), message: kept(message, 500) });
      };
      const running = (signal: AbortSignal): unknown => run(args, { ...context, signal, warn });
      const returned = await calling(tool.name, request.timeoutMs, "TOOL_FAILED", running, tool.risk !== "read").catch(
        (error) => failureAfter(noted, error),
      );
      return {
        result: await keep(instance, tool, returned, request.inlineBytes),
        ...(files.written && { files: files.written }),
        ...(warnings.length > 0 && { warnings }),
      };
    },

    async compensate(sender, { call, timeoutMs }) {
      const { node, ...instance } = { ...sender, node: call.node, ...call.by };
      // After a reset, the workflow may ask for what has been done.
      if ((await untilAvailable(() => recordedCall(stores.database, instance.uid, call.key)))?.compensated) return null;
      const tool = await toolbox.one(call.tool);
      const { compensate } = tool;
      if (compensate === "none") return null;
      if (!compensate) throw new StepwellError("COMPENSATION_FAILED", `${tool.name} no longer has a compensate.`);
      const [given, result] = await Promise.all([
        resolve(call.args, storeOf(instance)),
        resolve(call.result, storeOf(instance)),
      ]);
      const args = await parseArguments(tool, given);
      const idempotencyKey = idempotencyKeyOf(instance, `${call.key}:compensate`, given);
      if (typeof compensate === "object") return foreign(compensate, { args, result, idempotencyKey });
      const files = new VisitFiles(stores, instance, makerOf(call), call.files, limits.fileBytes);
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

function begunBeforeReset(): StepwellError {
  return new StepwellError(
    "OUTCOME_UNKNOWN",
    "The call had been begun before the workflow was reset, and was not made again.",
  );
}

/** A plain failure says nothing of an earlier attempt that may have done the work. */
async function failureAfter(note: Note | undefined, error: unknown): Promise<never> {
  if (!note || hasCode(error, "TIMEOUT", "CANCELLED", "OUTCOME_UNKNOWN")) throw error;
  if (note.isInDoubt) {
    const message = `An earlier attempt got no answer. ${messageOf(error)}`;
    throw new (error instanceof PassingFault ? PassingFault : StepwellError)("OUTCOME_UNKNOWN", message);
  }
  await note.takeBack();
  throw error;
}

function idempotencyKeyOf({ uid }: Identity, call: string, args: Json): string {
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
