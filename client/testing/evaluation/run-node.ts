/** Runs one agent on one case, on the pure core: with its real prompt, checks and repairs, and with no tool that runs. */

import { resolve } from "../../../workflows/context/values.ts";
import type { Failure } from "../../../workflows/contract/errors.ts";
import { ofType } from "../../../workflows/contract/events.ts";
import { addUsage, NO_USAGE, type Usage } from "../../../workflows/contract/instance.ts";
import { type Json, mapValues } from "../../../workflows/contract/json.ts";
import type { CaseContext } from "../../../workflows/contract/learning-shapes.ts";
import { toolEntriesOf } from "../../../workflows/definition/common/tools-and-checks.ts";
import type { Definition, Node, NodeOf } from "../../../workflows/definition/schema.ts";
import type { Behaviours } from "../../../workflows/engine/core/node-behaviour.ts";
import { ROOT, type State } from "../../../workflows/engine/core/state.ts";
import { BEHAVIOURS } from "../../../workflows/nodes/behaviours.ts";
import { scriptOf } from "../scenarios/script.ts";
import { standInTools } from "../scenarios/simulated.ts";
import type { Fakes } from "../simulator/fakes.ts";
import { recordedKnowledge } from "../simulator/recorded-knowledge.ts";
import { catalogueOf, openOn } from "../simulator/simulate.ts";

/** No id of an author's has a space. */
const END = "after the node";
/** Above the numbers of the visits in a case's HISTORY. */
const FIRST_VISIT = 1_000_000;

export interface EvalCase extends Partial<CaseContext> {
  name: string;
  expected?: Json | undefined;
  /** A condition of this case's own. */
  check?: string | undefined;
  /** By tool, what its calls return in turn. */
  results?: Record<string, Json[]> | undefined;
  /** The time at which it was answered. */
  time?: string | undefined;
}

export type Answered = ({ output: Json } | { error: Failure }) & { usage: Usage };

/** The process cut down to one agent. People's nodes stay, since prompts treat what they wrote as orders. */
export function alone(definition: Definition, id: string, model: string | undefined): Definition {
  const { name, system, input, vars, context, scopes, timeZone, calendar } = definition;
  const { set, learn, ...agent } = definition.nodes[id] as NodeOf<"agent">;
  const tools = agent.tools && toolEntriesOf(agent).map(({ confirm, ...entry }) => entry);
  const others = mapValues(
    definition.nodes,
    (node): Node =>
      // Only for its examples does the agent have to know that it is reviewed.
      node.type === "human" ? { ...node, reviews: agent.examples && node.reviews } : { type: "choice", next: END },
  );
  return {
    ...{ name, system, input, vars, scopes, timeZone, calendar, start: id },
    context: { ...context, summarize: false },
    nodes: {
      ...others,
      [id]: { ...agent, ...(model && { model }), ...(tools && { tools }), onError: "fail", next: END },
      [END]: { type: "end" },
    },
  } as Definition;
}

/** `definition` comes from `alone`. */
export async function runNode(stage: Fakes, definition: Definition, id: string, one: EvalCase): Promise<Answered> {
  const { input, vars = {}, nodes = {}, history = [], knowledge = [], previous = null } = one;
  const result = scriptOf(one.results, "TOOL_FAILED");
  const tools = standInTools([definition], stage, Object.keys(one.results ?? {}), (name) => result(name, undefined));
  const fakes: Fakes = {
    ...stage,
    catalogue: catalogueOf([definition], () => true),
    knowledge: recordedKnowledge(knowledge),
    tools: tools.map((tool) => ({ ...tool, risk: "read", confirm: false })),
  };
  const prepare = ({ branches, counters }: State): void => {
    Object.assign(branches[ROOT]?.overlay ?? {}, structuredClone({ vars, nodes, history }));
    counters.visit = FIRST_VISIT;
  };
  // The first node has no predecessor, so its visit is given the case's. That comes before anything has read it.
  const perform: Behaviours["agent"]["perform"] = (ctx, visit, node) => {
    visit.working.previous = previous;
    return BEHAVIOURS.agent.perform(ctx, visit, node);
  };
  const behaviours = { ...BEHAVIOURS, agent: { ...BEHAVIOURS.agent, perform } };
  const run = await openOn(fakes, definition, {
    input,
    actor: one.startedBy ?? undefined,
    startAt: one.time,
    prepare,
    behaviours,
  });
  await run.settle();
  const usage = run.events
    .filter(ofType("model.answered"))
    .reduce((sum, { data }) => addUsage(sum, data.usage), NO_USAGE);
  const completed = run.events.filter(ofType("node.completed")).find(({ node }) => node === id);
  if (completed) return { output: await resolve(completed.data.output ?? null, run.records), usage };
  const failed = run.events.findLast(ofType("node.failed", "instance.failed", "tool.failed"));
  return { error: failed?.data.error ?? { code: "INTERNAL", message: "The node did not finish." }, usage };
}
