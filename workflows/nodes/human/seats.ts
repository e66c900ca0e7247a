/** Who gets a task. */
import { StepwellError } from "../../contract/errors.ts";
import type { Json } from "../../contract/json.ts";
import { listed } from "../../contract/text.ts";
import type { NodeOf } from "../../definition/schema.ts";
import {
  barredStarterAt,
  forget,
  keptOut,
  lookUpPeople,
  peopleIn,
  renderPeople,
  type StepContext,
  type Visit,
} from "../../engine/node-api.ts";

const MOST_VOTERS = 200;

type Human = NodeOf<"human">;

export interface Seating {
  /** For a vote these are user ids, fixed now. Otherwise a role is resolved when somebody acts. */
  seats: string[];
  exclude: string[];
  barredStarter: string | undefined;
  cc: string[];
}

export function seatingOf(ctx: StepContext, visit: Visit, node: Human): Seating {
  const given = renderPeople(ctx, visit, visit, "people", {
    assignees: node.assignees,
    exclude: node.exclude,
    cc: node.cc,
  });
  const exclude = peopleIn("exclude", given.exclude);
  const named = peopleIn("assignees", given.assignees);
  const barredStarter = barredStarterAt(ctx, visit.node, named);
  const isVote = (node.rule ?? "any") !== "any";
  const {
    ids,
    vacant = [],
    isPartial,
  } = lookUpPeople(ctx, visit, "members", named, keptOut({ exclude, barredStarter }));

  const least = typeof node.rule === "object" ? node.rule.quorum : 1;
  let fault = isVote ? voterFault(given.assignees ?? null, vacant, ids) : undefined;
  if (isPartial && typeof node.rule === "string" && isVote)
    fault =
      "needs the vote of all in a role that comes from tokens, and not all may have signed in. Use a quorum, or list them";
  // Those whose tokens have the role can answer as soon as they sign in.
  else if (ids && ids.length < least && (isVote || !isPartial))
    fault = `needs ${least === 1 ? "somebody" : `${least} people`} to decide, and has ${listed(ids) || "nobody"}`;
  if (fault) {
    // A retry must look again: the directory is what an admin would mend.
    forget(ctx, visit, ["members"]);
    const without = exclude.length > 0 ? `, without ${listed(exclude)}` : "";
    const starter = barredStarter
      ? ` ${barredStarter} started the instance, and counts only under selfApproval: allow.`
      : "";
    throw new StepwellError(
      "NO_ASSIGNEE",
      `"${visit.node}" ${fault}. Its assignees: ${listed(named) || "none"}${without}.${starter} Mend the directory and retry, or send the work back.`,
    );
  }
  const seats = isVote && ids ? ids : named.filter((seat) => !exclude.includes(seat));
  return { seats, exclude, barredStarter, cc: peopleIn("cc", given.cc) };
}

/** Each voter that a vote lists has to be there, or two signatures would become one. Only a role may be thinned. */
function voterFault(assignees: Json, vacant: string[], ids: string[] | null): string | undefined {
  if (!ids) return "is a vote among a role, and the directory has no members() to list it";
  if (ids.includes("anyone")) return 'is a vote, which cannot be open to "anyone"';
  if (ids.length > MOST_VOTERS) return `has ${ids.length} voters, and the limit is ${MOST_VOTERS}`;
  const entries = [assignees].flat();
  const voters = entries.flat();
  if (voters.some((one) => one === null || one === "") || entries.some((one) => Array.isArray(one) && one.length === 0))
    return "lists a voter who has come out empty";
  const twice = voters.find((one, at) => voters.indexOf(one) < at);
  if (twice) return `lists ${twice} twice, and one person has one vote`;
  return vacant.length > 0 ? `lists ${listed(vacant)}, where nobody may vote` : undefined;
}
