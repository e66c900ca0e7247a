import { StepwellError } from "../../contract/errors.ts";
import { isValueRef } from "../../contract/files.ts";
import { isObject, type Json, type JsonObject, own, toJson, valueAt } from "../../contract/json.ts";
import { asText, excerpt } from "../../contract/text.ts";
import { pathTemplate, pathTemplates } from "../../definition/expressions/template.ts";
import { edgesOf } from "../../definition/routes.ts";
import type { NodeOf, Route } from "../../definition/schema.ts";
import {
  ASLEEP,
  closeTask,
  type NodeBehaviour,
  type Outcome,
  outputOf,
  overlaysOf,
  pollPerson,
  type Reply,
  renderAll,
  type StepContext,
  type TaskOrder,
  taskOf,
  timeoutOutcome,
  type Visit,
} from "../../engine/node-api.ts";
import { openBallot, voteOf } from "./ballot.ts";
import { chase } from "./chase.ts";
import type { HumanData } from "./data.ts";
import { seatingOf } from "./seats.ts";

type Human = NodeOf<"human">;

const TASK = "task";

export const human: NodeBehaviour<Human, HumanData> = {
  isWitness: true,
  asksPerson: true,
  perform(ctx, visit, node) {
    const reply = pollPerson(ctx, visit, TASK, () => orderOf(ctx, visit, node));
    if (reply) return decided(node, reply);
    const task = taskOf(ctx.state, visit, TASK);
    if (!task) throw new Error(`visit ${visit.id} has neither a task nor its answer`);
    const timedOut = timeoutOutcome(ctx, visit, node);
    if (timedOut) {
      closeTask(ctx, task, `it timed out after ${node.timeout}`);
      return timedOut;
    }
    chase(ctx, visit, node, task);
    throw ASLEEP;
  },

  /** Skipping is never an approval by itself: the admin has to name the decision. */
  skip(_ctx, _visit, node, output, by) {
    const { decision, comment = null, data = null } = isObject(output) ? output : {};
    return decided(node, { decision: String(decision), by, comment, data });
  },
  skipForm: (node) => ({
    type: "object",
    required: ["decision"],
    properties: {
      decision: { enum: Object.keys(node.decisions) },
      comment: { type: "string", maxLength: 1000 },
      data: {},
    },
    additionalProperties: false,
  }),
  edgesOf: (node, decision) => edgesOf(routeOf(node, decision)),
  voteOf,
  identityOf: (node) => ({
    ...node,
    decisions: Object.entries(node.decisions).map(([name, route]) => [name, formOf(route) ?? null]),
  }),
  routeOf: (node, output) => own(node.decisions, String(valueAt(output, ["decision"]))),
};

/** The form of a single decision. */
function formOf(route: Human["decisions"][string]): JsonObject | undefined {
  return typeof route === "object" && "form" in route ? route.form : undefined;
}

function routeOf(node: Human, decision: string): Route {
  const route = own(node.decisions, decision);
  if (!route) throw new StepwellError("INVALID_COMMAND", `"${decision}" is not a decision of this node`);
  return route;
}

function decided(node: Human, reply: Reply): Outcome {
  const { decision, by, comment } = reply;
  const said = comment === null || isValueRef(comment) ? "" : `: ${excerpt(asText(comment), 300)}`;
  return {
    output: reply,
    next: { route: routeOf(node, decision) },
    sender: { by, comment },
    reason: `${by} decided ${decision}${said}`,
  };
}

function orderOf(ctx: StepContext, visit: Visit<HumanData>, node: Human): TaskOrder {
  const { seats, exclude, cc } = seatingOf(ctx, visit, node);
  const earlier = earlierAnswer(ctx, visit);
  const { defaults, show, answered, votes } = renderAll(
    ctx,
    visit,
    "details",
    {
      defaults: node.defaults,
      show: node.show && pathTemplates(node.show),
      answered: pathTemplate(["output", "data"]),
      votes: pathTemplate(["output", "votes"]),
    },
    { names: { output: earlier } },
  );
  const { _feedback, _changes, _retractedBy } = visit.working.data;
  const ballot = openBallot(visit, node, seats, _retractedBy, votes);
  const forms = Object.entries(node.decisions).flatMap(([name, route]) =>
    formOf(route) ? [[name, formOf(route)]] : [],
  );
  const details = toJson({
    title: node.title,
    show,
    // With nothing listed in `show`, the person at least sees what they are deciding on.
    previous: node.show
      ? undefined
      : (outputOf(overlaysOf(ctx.state, visit.branch), visit.working.previous) ?? undefined),
    form: node.form,
    forms: forms.length > 0 ? Object.fromEntries(forms) : undefined,
    defaults: filledIn(defaults, answered),
    cc: cc.length > 0 ? cc : undefined,
    feedback: _feedback,
    changes: _changes,
    ...ballot?.details,
  });
  return {
    kind: "human",
    node: visit.node,
    visit: visit.id,
    seats: ballot?.seats ?? seats,
    exclude,
    decisions: Object.keys(node.decisions),
    details,
  };
}

/** This node's answer in the round that was sent back. Under `then: return` that round was never abandoned. */
function earlierAnswer({ state }: StepContext, visit: Visit): Json {
  const kept = own(state.sendBack.reusableOutputs, visit.node)?.output;
  return kept ?? ("_changes" in visit.working.data ? outputOf(overlaysOf(state, visit.branch), visit.node) : null);
}

function filledIn(defaults: Json | undefined, answered: Json | undefined): Json | undefined {
  const isFields = (value: Json | undefined): value is JsonObject => isObject(value) && !isValueRef(value);
  return isFields(defaults) && isFields(answered) ? { ...defaults, ...answered } : (answered ?? defaults);
}
