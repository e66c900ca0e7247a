/** Tasks that several people settle: all of them, one after another, or a quorum. */
import { StepwellError } from "../../contract/errors.ts";
import { type JsonObject, own, toJson } from "../../contract/json.ts";
import { nodeOf } from "../../definition/lookup.ts";
import type { NodeOf } from "../../definition/schema.ts";
import { unguardedDecisions } from "../../definition/writes.ts";
import {
  closeTask,
  emitTask,
  type Instance,
  type OpenTask,
  type StepContext,
  type Visit,
  type Vote,
} from "../../engine/node-api.ts";
import type { Ballot, Cast, HumanData } from "./data.ts";

type Human = NodeOf<"human">;

/** `standing` are votes from before a take-back or a return. */
export function openBallot(
  instance: Instance,
  visit: Visit<HumanData>,
  voters: string[],
  standing: Cast[],
): { seats: string[]; details: JsonObject } | undefined {
  const { rule = "any" } = nodeOf(instance.definition, visit.node) as Human;
  if (rule === "any") return undefined;
  const ballot: Ballot = { rule, voters, votes: standing.filter(({ seat }) => voters.includes(seat)), overseers: [] };
  // Voters may have come and gone, and a ballot must not open already settled.
  if (undecided(ballot).length === 0 || resultOf(ballot, passingAt(instance, visit.node))) ballot.votes = [];
  visit.data.ballot = ballot;
  return { seats: seatsOf(ballot), details: detailsOf(ballot) };
}

/**
 * The decisions that need the votes, in groups whose votes count together. A definition from before `passes` may have
 * further decisions that lead to a write. Nothing says which of those agree, so each needs the votes by itself.
 */
function passingAt({ definition, state }: Instance, id: string): string[][] {
  const { passes, decisions } = nodeOf(definition, id) as Human;
  if (passes) return [passes];
  const isWrite = (tool: string): boolean => (own(state.settings.tools, tool)?.risk ?? "read") !== "read";
  return [Object.keys(decisions)[0] ?? "", ...unguardedDecisions(definition, id, decisions, isWrite)].map((one) => [
    one,
  ]);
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
 * The vote that settles the task, if it is settled. Passing decisions win with enough votes together, and of those
 * that were cast, the one listed last is taken. Once they cannot get enough, the other decision with the most votes
 * wins, and of equals the one cast last.
 */
function resultOf(ballot: Ballot, passing: string[][]): Cast | undefined {
  const { votes } = ballot;
  const castFor = (decisions: string[]): Cast[] =>
    decisions.flatMap((name) => votes.filter(({ decision }) => decision === name));
  const passed = passing.find((group) => castFor(group).length >= neededOf(ballot));
  if (passed) return castFor(passed).at(-1);
  if (passing.some((group) => castFor(group).length + undecided(ballot).length >= neededOf(ballot))) return undefined;
  const against = votes.filter(({ decision }) => !passing.flat().includes(decision));
  return against.toSorted((a, b) => castFor([a.decision]).length - castFor([b.decision]).length).at(-1);
}

/** Whether all have voted, and no decision has won. Then the task has to be opened anew, or an admin has to decide. */
export function isSplit({ ballot }: HumanData): boolean {
  return ballot !== undefined && undecided(ballot).length === 0;
}

export function voteOf(ctx: StepContext, visit: Visit<HumanData>, task: OpenTask): Vote | undefined {
  const ballot = visit.data.ballot;
  if (!ballot) return undefined;
  const close = ({ seat, ...deciding }: Cast): void => closeTask(ctx, task, { ...deciding, votes: ballot.votes });
  const count = (): void => {
    const deciding = resultOf(ballot, passingAt(ctx, visit.node));
    if (deciding) close(deciding);
    else if (isSplit(visit.data)) visit.asleep = false;
  };
  return {
    voters: ballot.voters,
    overseers: ballot.overseers,
    isQuorum: typeof ballot.rule === "object",
    remarks: ballot.votes.flatMap(({ by, decision, comment }) => (comment ? { by, decision, comment } : [])),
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
