import { citesOf } from "../../context/scope.ts";
import { StepwellError } from "../../contract/errors.ts";
import { isValueRef } from "../../contract/files.ts";
import { isObject, own, toJson, valueAt } from "../../contract/json.ts";
import { asText, excerpt } from "../../contract/text.ts";
import { pathTemplate, pathTemplates } from "../../definition/expressions/template.ts";
import { formOf } from "../../definition/nodes/human.ts";
import { edgesOf } from "../../definition/routes.ts";
import type { NodeOf, Route } from "../../definition/schema.ts";
import { citedByTitle } from "../../definition/titles.ts";
import {
  ASLEEP,
  type Basis,
  closeTask,
  conflictsRead,
  isUserId,
  type NodeBehaviour,
  type Outcome,
  outputOf,
  overlaysOf,
  pollPerson,
  type Reply,
  renderAll,
  renderTitle,
  type StepContext,
  type TaskOrder,
  taskOf,
  timeoutOutcome,
  type Visit,
} from "../../engine/node-api.ts";
import { attend } from "../conversation/hand-over.ts";
import { isSplit, openBallot, voteOf } from "./ballot.ts";
import { chase, deadlinesOf, restartDeadlines } from "./chase.ts";
import type { HumanData } from "./data.ts";
import { goesUnattended, recordReview } from "./review.ts";
import { memoOf, roundOf } from "./round.ts";
import { seatingOf } from "./seats.ts";

type Human = NodeOf<"human">;

/** A visit's output. `by` is null if nobody was asked. With `corrected`, `data` has replaced the answer under review. */
type Decision = Omit<Reply, "by"> & { by: string | null; corrected?: boolean };

const TASK = "task";

export const human: NodeBehaviour<Human, HumanData> = {
  isWitness: (output) => valueAt(output, ["by"]) !== null,
  takesFeedback: true,
  basisOf: (_instance, node) => basisOf(node),
  keptOutcome: (node, output) => decided(node, output as Decision),
  memoOf,
  approvalOf: (_instance, { assignees, exclude }) => ({ assignees, exclude }),
  perform(ctx, visit, node) {
    if (goesUnattended(ctx, visit, node))
      return decided(node, { decision: Object.keys(node.decisions)[0] ?? "", by: null, comment: null, data: null });
    const reply = pollPerson(ctx, visit, TASK, () => orderOf(ctx, visit, node));
    if (node.conversation !== undefined) attend(ctx, visit, node.conversation, reply);
    if (reply) return decided(node, { ...reply, corrected: recordReview(ctx, visit, node, reply) });
    const task = taskOf(ctx.state, visit, TASK);
    if (!task) throw new Error(`visit ${visit.id} has neither a task nor its answer`);
    if (isSplit(visit.data)) {
      restartDeadlines(ctx, visit);
      throw new StepwellError(
        "VOTE_SPLIT",
        "No decision has the votes that it needs. Retry to vote again, or skip with the decision.",
      );
    }
    const timedOut = timeoutOutcome(ctx, visit, node);
    if (timedOut) {
      closeTask(ctx, task, `it ${timedOut.reason}`);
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

function routeOf(node: Human, decision: string): Route {
  const route = own(node.decisions, decision);
  if (!route) throw new StepwellError("INVALID_COMMAND", `"${decision}" is not a decision of this node`);
  return route;
}

function decided(node: Human, { corrected = false, ...reply }: Decision): Outcome {
  const { decision, by, comment, data } = reply;
  const { reviews } = node;
  const outcome = {
    output: reviews === undefined ? reply : { ...reply, corrected },
    next: { route: routeOf(node, decision) },
    ...(corrected && reviews !== undefined && { corrects: { node: reviews, output: data } }),
  };
  if (by === null) return { ...outcome, reason: `${decision} was taken unattended` };
  const said = comment === null || isValueRef(comment) ? "" : `: ${excerpt(asText(comment), 300)}`;
  return { ...outcome, sender: { by, comment }, reason: `${by} decided ${decision}${said}` };
}

/** A reviewer is always shown the whole answer that their decision labels. */
function shownBy({ show, reviews }: Human): string[] | undefined {
  if (!show || reviews === undefined) return show;
  return [...new Set([...show, /^\w+$/.test(reviews) ? `nodes.${reviews}` : `nodes[${JSON.stringify(reviews)}]`])];
}

/** A decision holds for the people who were asked and the values that they saw. Without `show`, that is everything. */
function basisOf(node: Human): Basis {
  const { assignees, exclude, defaults, rule, passes, form, decisions, title, autonomy } = node;
  const show = shownBy(node);
  const inTitle = citedByTitle(title).filter(([root = ""]) => ["input", "vars", "nodes"].includes(root));
  return {
    kind: "decision",
    fixed: [
      ...[rule, passes, form, Object.entries(decisions).map(([name, route]) => [name, formOf(route)])],
      ...[node.reviews, autonomy].filter(Boolean),
    ],
    templates: toJson({
      assignees,
      exclude,
      defaults,
      show: show && pathTemplates(show),
      autonomy: autonomy?.when && citesOf([autonomy.when]).map(pathTemplate),
      title: inTitle.length > 0 ? inTitle.map(pathTemplate) : undefined,
    }),
    seesAll: !node.show?.length || node.conversation !== undefined,
  };
}

function orderOf(ctx: StepContext, visit: Visit<HumanData>, node: Human): TaskOrder {
  const seating = seatingOf(ctx, visit, node);
  const { exclude, barredStarter, cc } = seating;
  const title = renderTitle(ctx, visit, node.title);
  const show = shownBy(node);
  const given = renderAll(ctx, visit, "details", { defaults: node.defaults, show: show && pathTemplates(show) });
  const { memo, defaults, changes, votes } = roundOf(ctx, visit, node, seating, {
    shown: given.show,
    defaults: given.defaults,
  });
  deadlinesOf(ctx, visit, node);
  visit.data.memo = memo;
  const { seats = seating.seats, addedBy } = memo.reassigned ?? {};
  const ballot = openBallot(ctx, visit, seats, votes);
  const forms = Object.entries(node.decisions).flatMap(([name, route]) =>
    formOf(route) ? [[name, formOf(route)]] : [],
  );
  const overlays = overlaysOf(ctx.state, visit.branch);
  const conflicts = conflictsRead(overlays, () => citesOf(node.show ?? []));
  const details = toJson({
    title,
    show: given.show,
    conversation: node.conversation,
    // With nothing listed in `show`, the person at least sees what they are deciding on.
    previous:
      node.show || node.conversation
        ? undefined
        : (outputOf(overlays, node.reviews ?? visit.working.previous) ?? undefined),
    conflicts: Object.keys(conflicts).length > 0 ? conflicts : undefined,
    form: node.form,
    forms: forms.length > 0 ? Object.fromEntries(forms) : undefined,
    defaults,
    cc: cc.length > 0 ? cc : undefined,
    feedback: visit.working.data._feedback,
    changes,
    passes: node.passes,
    ...ballot?.details,
  });
  return {
    kind: "human",
    node: visit.node,
    visit: visit.id,
    seats: ballot?.seats ?? seats,
    // Whoever has spoken as the user may hold the staff's role too, and must not serve themselves.
    exclude: node.conversation
      ? [...new Set([...exclude, ...(ctx.state.messages.users ?? []).filter(isUserId)])]
      : exclude,
    barredStarter,
    addedBy,
    decisions: Object.keys(node.decisions),
    details,
  };
}
