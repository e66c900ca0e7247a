import { idSchema } from "../../contract/commands.ts";
import { StepwellError } from "../../contract/errors.ts";
import type { Json } from "../../contract/json.ts";
import { excerpt, listed } from "../../contract/text.ts";
import type { NodeOf } from "../../definition/schema.ts";
import { ask, forget, renderAll, type StepContext, type Visit } from "../../engine/node-api.ts";

const MOST_VOTERS = 200;

export interface Seating {
  /** For a vote these are user ids, fixed now. Otherwise a role is resolved when somebody acts. */
  seats: string[];
  exclude: string[];
  cc: string[];
}

/** An expression may give one person, a list, or null for nobody. */
export function peopleIn(key: string, value: Json | undefined): string[] {
  const people = [value ?? null].flat(2).filter((one) => one !== null && one !== "");
  if (people.every((one): one is string => idSchema.safeParse(one).success)) return [...new Set(people)];
  throw new StepwellError(
    "EXPRESSION_FAILED",
    `${key} must give user ids or role:NAME, and gave ${excerpt(JSON.stringify(value), 100)}`,
  );
}

export function seatingOf(ctx: StepContext, visit: Visit, node: NodeOf<"human">): Seating {
  const given = renderAll(ctx, visit, "people", { assignees: node.assignees, exclude: node.exclude, cc: node.cc });
  const exclude = peopleIn("exclude", given.exclude);
  visit.exclude = exclude;
  const named = peopleIn("assignees", given.assignees);
  const seats = named.filter((seat) => !exclude.includes(seat));
  const isVote = (node.rule ?? "any") !== "any";

  const needsDirectory = [...seats, ...exclude].some(
    (seat) => seat.startsWith("role:") || (seat === "anyone" && exclude.includes(seat)),
  );
  const { ids } = needsDirectory
    ? ask(ctx, visit, "members", () => ({
        type: "people",
        request: { seats, exclude },
        summary: `${visit.node}: find who can decide`,
      }))
    : { ids: seats };
  const least = typeof node.rule === "object" ? node.rule.quorum : 1;
  let fault: string | undefined;
  if (ids && ids.length < least)
    fault = `needs ${least === 1 ? "somebody" : `${least} people`} to decide, and has ${listed(ids) || "nobody"}`;
  if (isVote && !ids) fault = "is a vote among a role, and the directory has no members() to list it";
  if (isVote && ids?.includes("anyone")) fault = 'is a vote, which cannot be open to "anyone"';
  if (isVote && ids && ids.length > MOST_VOTERS) fault = `has ${ids.length} voters, and the limit is ${MOST_VOTERS}`;
  if (fault) {
    // A retry must look again: the directory is what an admin would mend.
    forget(ctx, visit, ["members"]);
    const without = exclude.length > 0 ? `, without ${listed(exclude)}` : "";
    throw new StepwellError(
      "NO_ASSIGNEE",
      `"${visit.node}" ${fault}. Its assignees: ${listed(named) || "none"}${without}.`,
    );
  }
  return { seats: isVote && ids ? ids : seats, exclude, cc: peopleIn("cc", given.cc) };
}
