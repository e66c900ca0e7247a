/** The assignment of an agent that is reviewed or reads a library. */
import { offload, resolve } from "../../../workflows/context/values.ts";
import { NO_USAGE } from "../../../workflows/contract/instance.ts";
import { PRECEDENTS } from "../../../workflows/contract/learning.ts";
import { expressionsIn } from "../../../workflows/definition/expressions/template.ts";
import { problemsAgainst } from "../../../workflows/definition/json-schema.ts";
import { workerExpressions } from "../../../workflows/definition/nodes/agent.ts";
import type { NodeOf } from "../../../workflows/definition/schema.ts";
import { failedChecks } from "../answers/answer.ts";
import { groundsOf, likeTemplates } from "../learning/grounds.ts";
import { scopeFor } from "../prompt/prompt.ts";
import type { Assignment } from "./assignment.ts";
import type { Setting } from "./turn.ts";

export async function grounded(setting: Setting, agent: NodeOf<"agent">, plain: Assignment): Promise<Assignment> {
  const { definition, request, store, limits } = setting;
  const { ask, context, rounds } = plain;
  const scope = await scopeFor([...workerExpressions(ask), ...expressionsIn(likeTemplates(agent))], context, store);
  const hasFeedback = rounds.length > 0 || Boolean(context.working._feedback);
  const { node, visit } = request;
  const grounds = await groundsOf(setting.learning, { definition, node, agent, visit, scope, hasFeedback });
  const { settled, sources } = grounds;
  return {
    ...plain,
    grounds: grounds.texts,

    async judge(reply, transcript, listed) {
      const verdict = await plain.judge(reply, transcript, listed);
      if (!("output" in verdict)) return { ...verdict, sources };
      const answer = await resolve(verdict.output, store);
      const cited = grounds.check(answer);
      if (cited && "problem" in cited) return { ...cited, sources };
      await grounds.keep(answer, [reply.model, setting.settingsOf(agent.model ?? "default")]);
      return { ...verdict, sources: { ...sources, ...cited } };
    },

    /** A precedent's answer has to pass all that a model's would, since the schema and the case have changed since. */
    async settle() {
      if (settled === undefined || request.transcript || context.ephemeral.lastError) return undefined;
      const cited = grounds.check(settled);
      const fits = agent.output ? problemsAgainst(agent.output, settled).length === 0 : typeof settled === "string";
      if (!fits || (cited && "problem" in cited) || failedChecks(agent, { ...scope, output: settled }).length > 0)
        return undefined;
      await grounds.keep(settled, PRECEDENTS);
      return {
        answer: { output: await offload(settled, store, limits.inlineValueBytes) },
        model: PRECEDENTS,
        usage: NO_USAGE,
        report: { budget: request.budgetTokens, total: 0, tokens: {}, leftOut: [], missing: [] },
        sources: { ...sources, ...cited },
      };
    },
  };
}
