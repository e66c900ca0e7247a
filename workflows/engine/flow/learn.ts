/** What a visit has found out. */

import { citesOf } from "../../context/scope.ts";
import { isStepwellError } from "../../contract/errors.ts";
import { hasValueRef } from "../../contract/files.ts";
import { isObject, type Json, jsonBytes, own } from "../../contract/json.ts";
import { KEY_CHARS, KNOWLEDGE_VALUE_BYTES, type Lesson } from "../../contract/knowledge.ts";
import { asText } from "../../contract/text.ts";
import { isHiddenName } from "../../definition/expressions/runtime/hidden-names.ts";
import { expressionsIn } from "../../definition/expressions/template.ts";
import { formatOf } from "../../definition/lookup.ts";
import type { Node } from "../../definition/schema.ts";
import { converse, restartConversation } from "../calls/model-loop.ts";
import { overlaysOf } from "../core/branches.ts";
import { evaluate } from "../core/compute.ts";
import { type Extra, outputOf } from "../core/layers.ts";
import { behaviourOf } from "../core/node-behaviour.ts";
import { emit, type StepContext, warn } from "../core/step-context.ts";
import { renderTitle } from "../core/title.ts";
import { leavingTag, once, placeOf } from "../core/work.ts";
import type { Outcome, Visit } from "../core/work-state.ts";

type Stated = Exclude<NonNullable<Node["learn"]>, "auto">;
type Draft = Pick<Lesson, "scope" | "visibility" | "proposed" | "keyed" | "source"> & { key: Json; value: Json };

const PROPOSAL = {
  prompt:
    "A step of this process has just finished, as shown above. Propose what later runs of the process should know: " +
    "lasting facts, rules or preferences, and nothing that holds for this run alone. Write each value as one plain " +
    "sentence, and say each thing once. Give it a short key that another run would choose too, or the key that " +
    "KNOWLEDGE already has for it. Propose none rather than guess.",
  output: {
    type: "object",
    required: ["entries"],
    additionalProperties: false,
    properties: {
      entries: {
        type: "array",
        maxItems: 5,
        items: {
          type: "object",
          required: ["key", "value"],
          properties: {
            key: { type: "string", minLength: 1, maxLength: KEY_CHARS },
            value: { type: ["string", "number", "boolean", "object", "array"] },
          },
        },
      },
    },
  },
};

/** Gives the action that puts the lessons on record. One that cannot be made is a warning, and never fails the visit. */
export function planLessons(ctx: StepContext, visit: Visit, node: Node, outcome: Outcome, extra: Extra): () => void {
  const { state } = ctx;
  const faults: string[] = [];
  const tolerating = (make: () => Draft[]): Draft[] => {
    try {
      return make();
    } catch (error) {
      if (!isStepwellError(error)) throw error;
      faults.push(error.message);
      return [];
    }
  };
  // A fallback stands in for an answer, and says nothing about the world.
  const hasAnswer = !outcome.error && !outcome.timedOut && outcome.warning?.code !== "INVALID_OUTPUT";
  const learn = hasAnswer ? (node.learn ?? []) : [];
  const drafts = [
    ...(outcome.lessons ?? []).map((lesson): Draft => ({ ...lesson, proposed: false, keyed: false, source: "person" })),
    ...(learn === "auto"
      ? tolerating(() => proposed(ctx, visit, node, outcome))
      : learn.flatMap((one, at) =>
          tolerating(() => stated(ctx, visit, node, one, leavingTag(visit, `learn ${at}`), extra)),
        )),
  ];
  const items = drafts.flatMap(({ key: given, value, ...draft }): Lesson[] => {
    const key = asText(given ?? "").trim();
    if (key === "" || key.length > KEY_CHARS) faults.push(`a key must have 1 to ${KEY_CHARS} characters`);
    else if (hasValueRef(value) || jsonBytes(value) > KNOWLEDGE_VALUE_BYTES)
      faults.push(`the value of "${key}" has more than ${KNOWLEDGE_VALUE_BYTES} bytes`);
    else if (value !== null) {
      const mayEcho = draft.source === "model" && state.knowledge.injected.includes(key);
      return [{ ...draft, key, value, mayEcho, node: visit.node, visit: visit.id }];
    }
    return [];
  });
  return () => {
    for (const fault of faults)
      warn(ctx, { code: "NOT_LEARNED", message: `Something was not learned: ${fault}`, node: visit.node });
    if (items.length === 0) return;
    const data = { keys: items.map(({ key }) => key) };
    emit(ctx, "knowledge.produced", { node: visit.node, visit: visit.id }, data).lessons = {
      visit: placeOf(visit).visit,
      items,
    };
    state.knowledge.hasLessons = true;
  };
}

function stated(
  ctx: StepContext,
  visit: Visit,
  node: Node,
  lesson: Stated[number],
  tag: string,
  extra: Extra,
): Draft[] {
  const { when, scope = "process", visibility = "private", ...templates } = lesson;
  if (when !== undefined) {
    const condition = { kind: "each", conditions: { when } } as const;
    if (!evaluate(ctx, visit, leavingTag(visit, `${tag} when`), condition, extra).when) return [];
  }
  const inline = { ...extra, inlineBytes: KNOWLEDGE_VALUE_BYTES };
  const { key = null, value = null } = evaluate(ctx, visit, tag, { kind: "inline", templates }, inline);
  const keyed = expressionsIn(lesson.key).length > 0;
  const source = hasWitness(ctx, visit, node, lesson, extra) ? witnessOf(ctx, node, lesson) : "model";
  return [{ key, value, scope, visibility, proposed: false, keyed, source }];
}

function witnessOf(ctx: StepContext, node: Node, lesson: Stated[number]): Lesson["source"] {
  const cited = citesOf(expressionsIn(lesson.value)).flatMap(([root, id = ""]) =>
    root === "nodes" ? (own(ctx.definition.nodes, id) ?? []) : [],
  );
  return [node, ...cited].some((one) => formatOf(one).asksPerson) ? "person" : "other";
}

/**
 * Whether the value comes from a person, a tool or the instance's input. If not, a model may only have repeated an
 * entry that it was shown, which must not count as confirming that entry.
 */
function hasWitness(
  ctx: StepContext,
  visit: Visit,
  node: Node,
  { value, when }: Stated[number],
  extra: Extra,
): boolean {
  const overlays = [...overlaysOf(ctx.state, visit.branch), ...(extra.overlay ? [extra.overlay] : [])];
  const isWitness = (id: string): boolean => {
    const one = own(ctx.definition.nodes, id);
    return one !== undefined && behaviourOf(ctx, one).isWitness?.(outputOf(overlays, id)) === true;
  };
  const cites = citesOf(expressionsIn(value)).filter(([root]) => !isHiddenName(root));
  // At a person's node any value counts, since they have seen it. At a tool's, it must be constant or depend on the result.
  const restsOnOutput = [...cites, ...citesOf(when === undefined ? [] : [when])].some(([root]) => root === "output");
  if (isWitness(visit.node) && (formatOf(node).asksPerson || restsOnOutput || cites.length === 0)) return true;
  const isWitnessed = ([root, id = ""]: string[]): boolean => root === "input" || (root === "nodes" && isWitness(id));
  return cites.length > 0 && cites.every(isWitnessed);
}

function proposed(ctx: StepContext, visit: Visit, node: Node, { output = null, reason = "" }: Outcome): Draft[] {
  once(visit, "proposing", () => restartConversation(ctx, visit));
  const working = {
    _finished: { node: visit.node, title: renderTitle(ctx, visit, node.title) ?? null, output, reason },
  };
  let answer: Json;
  try {
    answer = converse(ctx, visit, { question: PROPOSAL, working, role: "knowledge" });
  } catch (error) {
    // Whatever wakes the visit next must not ask again.
    if (isStepwellError(error)) visit.results.model = { failure: { code: error.code, message: error.message } };
    throw error;
  }
  const templates = { entries: "{{ output.entries }}" };
  const extra = { names: { output: answer }, inlineBytes: 6 * KNOWLEDGE_VALUE_BYTES };
  const { entries } = evaluate(ctx, visit, "proposed", { kind: "inline", templates }, extra);
  return (Array.isArray(entries) ? entries.filter(isObject) : []).map(({ key = null, value = null }) => ({
    key,
    value,
    scope: "process",
    visibility: "private",
    proposed: true,
    keyed: false,
    source: "model",
  }));
}
