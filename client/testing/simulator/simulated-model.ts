/** The model workers of a simulation, with its ledger. Prompts and checks are the real ones. */

import { writeSummary } from "../../../activities/logic/agent/summarize.ts";
import { type TurnPorts, takeTurn } from "../../../activities/logic/agent/turn.ts";
import { usageOf } from "../../../activities/logic/answers/chat.ts";
import { pastOf } from "../../../activities/logic/prompt/past.ts";
import { countTokens } from "../../../activities/logic/prompt/tokenizer.ts";
import { applyDelta } from "../../../workflows/context/parts.ts";
import { resolve } from "../../../workflows/context/values.ts";
import { BUDGET_KEYS, type Budget } from "../../../workflows/contract/budget.ts";
import { errorOf } from "../../../workflows/contract/errors.ts";
import { ofType } from "../../../workflows/contract/events.ts";
import { addUsage, NO_USAGE, type Usage } from "../../../workflows/contract/instance.ts";
import { type JsonObject, own } from "../../../workflows/contract/json.ts";
import { asText } from "../../../workflows/contract/text.ts";
import type { Metered, Performer } from "../../../workflows/engine/core/effects.ts";
import { scriptedReply } from "../scripted/scripted-reply.ts";
import { type Actor, type Fakes, failingAs, fakeToolbox, type ModelCall, placeOf, type Trace } from "./fakes.ts";

export function simulatedModel(fakes: Fakes, trace: Trace): Pick<Performer<Actor>, "model" | "summarize"> {
  const spent = new Map<string, Usage>();
  const raises = new Map<string, Budget>();
  const contexts = new Map<string, JsonObject>();
  let toolCalls = 0;

  /** Calls take turns here, so nothing has to be reserved. */
  function checkBudget({ caps: { payers, raised = {} } }: Metered): void {
    for (const { uid, id, caps } of payers) {
      raises.set(uid, { ...raises.get(uid), ...own(raised, uid) });
      const budget = { ...caps, ...raises.get(uid) };
      const key = BUDGET_KEYS.find(
        (one) => (spent.get(uid) ?? NO_USAGE)[one] >= (budget[one] ?? Number.POSITIVE_INFINITY),
      );
      const whose = uid === payers.at(-1)?.uid ? "The instance's budget" : `The budget of its ancestor ${id}`;
      if (key)
        throw errorOf({
          code: "BUDGET_EXCEEDED",
          message: `${whose} has no room for another call: ${key} is spent.`,
          about: uid,
        });
    }
  }

  function portsOf(
    actor: Actor,
    request: Metered,
    script: Fakes["model"],
    calls: ModelCall[],
  ): Pick<TurnPorts, "store" | "chat" | "windowOf"> {
    checkBudget(request);
    return {
      store: actor.records,
      windowOf: (model) => own(fakes.models, model)?.contextTokens,
      async chat({ messages, model, output, tools = [] }, { total }) {
        const prompt = messages.findLast(({ role }) => role === "user")?.content ?? "";
        const call: ModelCall = { ...placeOf(actor, request), messages, tools, prompt, ...(output && { output }) };
        calls.push(call);
        const given = await failingAs("MODEL_FAILED", () => script(call));
        const { logprobs, ...reply } = scriptedReply(given, () => `call_${++toolCalls}`);
        const usage = usageOf({ input: total, output: countTokens(asText(given)) }, own(fakes.models, model)?.price);
        for (const { uid } of request.caps.payers) spent.set(uid, addUsage(spent.get(uid) ?? NO_USAGE, usage));
        const confidence = logprobs && Math.exp(logprobs.reduce((sum, one) => sum + one, 0) / logprobs.length);
        return { ...reply, confidence, model: "scripted", usage };
      },
    };
  }

  return {
    summarize: async (actor, request) =>
      fakes.summarize
        ? writeSummary(request, portsOf(actor, request, fakes.summarize, trace.summaryCalls))
        : { problem: "The simulation has no script for summaries.", usage: NO_USAGE },

    async model(actor, request) {
      const { definition, records } = actor;
      const ports = portsOf(actor, request, fakes.model, trace.modelCalls);
      const parts = applyDelta(contexts.get(request.context.base ?? "") ?? {}, request.context);
      const context = String(contexts.size);
      contexts.set(context, parts);
      const reply = await takeTurn({
        ...ports,
        definition,
        request,
        parts,
        limits: fakes.limits,
        definitionOf: fakes.catalogue.load,
        toolbox: fakeToolbox(fakes),
        learning: await fakes.learning.portFor(records, definition.name, request.node),
        settingsOf: () => null,
        readAttachment: async () => ({ text: "(A simulation has no files.)" }),
        readOriginal: (of) =>
          resolve(
            records.events.filter(ofType("node.completed")).find((event) => event.visit === of)?.data.output ?? null,
            records,
          ),
        past: records.visitsBefore(request.visit),
        readHistory: () => pastOf(records.endedBefore(request.visit), request.branch, records),
        ...fakes.ports,
      });
      return { ...reply, context };
    },
  };
}
