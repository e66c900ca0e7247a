/** Tasks that several people settle: all of them, one after another, or a quorum. */
import { StepwellError } from "../../contract/errors.ts";
import { type Json, type JsonObject, toJson } from "../../contract/json.ts";
import type { NodeOf } from "../../definition/schema.ts";
import { closeTask, emitTask, type OpenTask, type StepContext, type Visit, type Vote } from "../../engine/node-api.ts";
import type { Ballot, Cast, HumanData } from "./data.ts";

/** After a retraction the vote goes on where it stood, less the vote that was taken back. */
export function openBallot(
  visit: Visit<HumanData>,
  { rule = "any", decisions }: NodeOf<"human">,
  voters: string[],
  retractedBy: Json | undefined,
  earlierVotes: Json | undefined,
): { seats: string[]; details: JsonObject } | undefined {
  if (rule === "any") return undefined;
  const earlier = retractedBy && Array.isArray(earlierVotes) ? (earlierVotes as Cast[]) : [];
  const votes = earlier.filter(({ by, seat }) => by !== retractedBy && voters.includes(seat));
  const ballot: Ballot = { rule, voters, votes, overseers: [] };
  // Voters may have come and gone, and a ballot must not open already settled.
  if (resultOf(ballot, Object.keys(decisions)[0] ?? "") !== undefined) ballot.votes = [];
  visit.data.ballot = ballot;
  return { seats: seatsOf(ballot), details: detailsOf(ballot) };
}

function neededOf({ rule, voters }: Ballot): number {
  return typeof rule === "object" ? rule.quorum : voters.length;
}

function undecided({ voters, votes }: Ballot): string[] {
  return voters.filter((voter) => !votes.some(({ seat }) => seat === voter));
}

function seatsOf(ballot: Ballot): string[] {
  const waiting = undecided(ballot);
  return [...new Set([...(ballot.rule === "sequence" ? waiting.slice(0, 1) : waiting), ...ballot.overseers])];
}

function detailsOf(ballot: Ballot): JsonObject {
  const { rule, voters, votes } = ballot;
  return { rule, voters, needed: neededOf(ballot), votes: votes.map(({ data, ...vote }) => toJson(vote)) };
}

export function showBallot(task: OpenTask, ballot: Ballot): void {
  task.seats = seatsOf(ballot);
  task.details = { ...task.details, ...detailsOf(ballot) };
}

/**
 * The vote that settles the task, if it is settled. The first decision passes with enough votes. Once it cannot get them,
 * the other decision with the most votes wins, and of equals the one cast last.
 */
function resultOf(ballot: Ballot, passing: string): Cast | undefined {
  const { votes } = ballot;
  const votesFor = (decision: string): number => votes.filter((vote) => vote.decision === decision).length;
  if (votesFor(passing) >= neededOf(ballot)) return votes.findLast(({ decision }) => decision === passing);
  if (votesFor(passing) + undecided(ballot).length >= neededOf(ballot)) return undefined;
  const against = votes.filter(({ decision }) => decision !== passing);
  return against.toSorted((a, b) => votesFor(a.decision) - votesFor(b.decision)).at(-1);
}

export function voteOf(ctx: StepContext, visit: Visit<HumanData>, task: OpenTask): Vote | undefined {
  const ballot = visit.data.ballot;
  if (!ballot) return undefined;
  const close = ({ seat, ...deciding }: Cast): void => closeTask(ctx, task, { ...deciding, votes: ballot.votes });
  const count = (): void => {
    const deciding = resultOf(ballot, task.decisions[0] ?? "");
    if (deciding) close(deciding);
  };
  return {
    voters: ballot.voters,
    overseers: ballot.overseers,
    isQuorum: typeof ballot.rule === "object",
    hasVoted: (person) => ballot.votes.some(({ by, seat }) => by === person || seat === person),
    count,
    cast(seat, reply) {
      const vote: Cast = { ...reply, seat };
      ballot.votes = [...ballot.votes, vote];
      showBallot(task, ballot);
      emitTask(ctx, "task.voted", task, reply.by, vote);
      if (ballot.overseers.includes(seat)) close(vote);
      else count();
    },
    planVoters(voters) {
      const gone = ballot.votes.find(({ seat }) => !voters.includes(seat) && !ballot.overseers.includes(seat));
      if (gone) throw new StepwellError("INVALID_COMMAND", `${gone.seat} has already voted.`);
      const next: Ballot = { ...ballot, voters };
      if (voters.length < neededOf(next))
        throw new StepwellError("INVALID_COMMAND", `The vote needs ${neededOf(next)} voters.`);
      return () => {
        ballot.voters = voters;
        showBallot(task, ballot);
      };
    },
    planRetraction(actor) {
      const vote = ballot.votes.find(({ by }) => by === actor);
      if (!vote) throw new StepwellError("FORBIDDEN", `${actor} has cast no vote on task ${task.id}.`);
      if (ballot.rule === "sequence" && vote !== ballot.votes.at(-1)) {
        throw new StepwellError(
          "TASK_CLOSED",
          `The vote cannot be taken back: ${ballot.votes.at(-1)?.by} has acted since.`,
        );
      }
      return () => {
        ballot.votes = ballot.votes.filter((other) => other !== vote);
        showBallot(task, ballot);
        emitTask(ctx, "task.retracted", task, actor, { decision: vote.decision });
      };
    },
  };
}
