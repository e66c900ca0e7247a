/** What stands in for the workers when a process runs on the pure core. */

import { evaluateJob } from "../../../activities/logic/effects/evaluate.ts";
import { hookReply } from "../../../activities/logic/effects/hooks.ts";
import { admitCaller, listPeople } from "../../../activities/logic/effects/people.ts";
import { locateVisit, restoreTarget } from "../../../activities/logic/effects/restore.ts";
import { loadVersion } from "../../../activities/logic/effects/version.ts";
import { withAboutAsText } from "../../../activities/logic/knowledge/unasked.ts";
import {
  checkPolicy,
  checkScopes,
  factsNamed,
  factsOf,
  parseArguments,
} from "../../../activities/logic/tools/policy.ts";
import { requireExact, resultJson } from "../../../activities/logic/tools/result.ts";
import { offload, resolve } from "../../../workflows/context/values.ts";
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import { reviewerOf } from "../../../workflows/definition/reviews.ts";
import type { Performer, ToolRequest } from "../../../workflows/engine/core/effects.ts";
import { type Actor, type Fakes, failingAs, fakeToolbox, placeOf, type SimulatedTool, type Trace } from "./fakes.ts";
import { simulatedModel } from "./simulated-model.ts";

/** The effects that concern one instance alone. */
export type FakeEffects = Omit<
  Performer<Actor>,
  "children" | "isAlive" | "forward" | "calls" | "leftCall" | "standing" | "keepResult" | "archive"
>;

/** As on a worker, a write whose result cannot be kept is never taken for one that failed. */
function keptResult({ name, risk }: SimulatedTool, returned: unknown): Json {
  const result: Json = JSON.parse(resultJson(returned));
  try {
    requireExact(result);
  } catch (error) {
    const code = risk === "read" ? "INVALID_OUTPUT" : "OUTCOME_UNKNOWN";
    throw new StepwellError(code, `${name} has run, but its result cannot be kept: ${messageOf(error)}`);
  }
  return result;
}

export function fakeEffectsOf(fakes: Fakes, trace: Trace): FakeEffects {
  const { limits, directory, tools, knowledge, learning } = fakes;
  const toolbox = fakeToolbox(fakes);

  async function check({ records }: Actor, request: ToolRequest): Promise<{ tool: SimulatedTool; args: Json }> {
    const tool = await toolbox.one(request.tool);
    checkScopes(tool, request.scopes, undefined);
    if (request.making) checkPolicy(tool.name, request.making.facts, factsOf(tool));
    return { tool, args: (await parseArguments(tool, await resolve(request.args, records))) as Json };
  }

  return {
    ...simulatedModel(fakes, trace),
    toolFacts: (_actor, { tool }) => factsNamed(tool, async () => tools),
    checkTool: (actor, request) => check(actor, request).then(() => null),
    async tool(actor, request) {
      const place = placeOf(actor, request);
      const { tool, args } = await check(actor, request);
      trace.toolCalls.push({ ...place, tool: tool.name, args });
      const returned = await failingAs("TOOL_FAILED", () => tool.run?.(args, place), tool.risk !== "read");
      const result = keptResult(tool, returned);
      const inlineBytes = request.inlineBytes ?? limits.inlineValueBytes;
      return { result: await offload(result, actor.records, inlineBytes) };
    },
    async compensate(actor, { call }) {
      const place = placeOf(actor, { ...call, ...call.by });
      const { compensate } = await toolbox.one(call.tool);
      const [args, result] = [await resolve(call.args, actor.records), await resolve(call.result, actor.records)];
      if (typeof compensate === "function")
        await failingAs("COMPENSATION_FAILED", () => compensate(args, result, place));
      trace.compensations.push({ ...place, tool: call.tool, args, result });
      return null;
    },
    async hook(_actor, { hook, event }) {
      // The engine sends each hook only its own events.
      const run = fakes.hooks[hook] as ((told: typeof event) => unknown) | undefined;
      return hookReply(hook, event, await failingAs("HOOK_FAILED", () => run?.(event)));
    },
    knowledge: async ({ records }, query) => ({ entries: knowledge.lookUp(await withAboutAsText(query, records)) }),
    async assess(actor, request) {
      const { records, definition } = actor;
      const answer = await resolve(request.answer, records);
      const assessed = await learning.reviewing.assess(learning.identityOf(records), definition, {
        ...request,
        answer,
      });
      const review = { node: reviewerOf(definition, request.node)?.id ?? "", visit: request.reviewVisit };
      const isSaidTo = fakes.goesUnattended(placeOf(actor, review), { ...request, ...assessed });
      return isSaidTo ? { ...assessed, outcome: "unattended" } : assessed;
    },
    async review({ records, definition }, request) {
      const [answer, data] = [await resolve(request.answer, records), await resolve(request.data, records)];
      return learning.reviewing.review(learning.identityOf(records), definition, { ...request, answer, data });
    },
    version: ({ records }, request) =>
      loadVersion(request, { catalogue: fakes.catalogue, store: records, limits, toolsNamed: async () => tools }),
    slot: async () => null,
    evaluate: ({ records }, job) => evaluateJob(job, records, directory, fakes.calendars),
    admit: ({ records, now }, request) => admitCaller(request, directory, records, now),
    people: (_actor, request) => listPeople(request, directory),
    locate: async ({ records }, { visit }) => ({ target: await locateVisit(visit, records) }),
    restore: ({ records }, request) => restoreTarget(request, records, records),
  };
}
