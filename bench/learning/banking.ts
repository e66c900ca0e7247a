/** How much of Banking77 goes unattended, and what a change of the right answers does. The chat model is scripted. */
import type { Embedder } from "../../activities/logic/learning/search.ts";
import { percent } from "../../client/testing/scenarios/percent.ts";
import { MemoryLearning } from "../../client/testing/simulator/memory-learning.ts";
import { teamFor } from "../../examples/triage/scripted-model.ts";
import { ANY, type Row } from "../measure.ts";
import { seeded } from "../random.ts";
import { type Routed, streamTickets } from "./stream.ts";
import { embedderFor, readTickets, shuffled, type Ticket } from "./tickets.ts";

const SEEDS = [1, 2, 3, 4, 5];
const LAST = 3000;
const MAX_ERROR = 0.05;
const CHANGED_INTENTS = 10;
const RECOVERY_CASES = 1000;

const unattendedIn = (routed: Routed[]): Routed[] => routed.filter(({ isUnattended }) => isUnattended);
const wrongIn = (routed: Routed[]): number => routed.filter(({ isWrong }) => isWrong).length;
const errorOf = (routed: Routed[]): number => wrongIn(routed) / Math.max(1, routed.length);

/** Audits are drawn from another seed than the order. */
function stream(tickets: Ticket[], seed: number, embedder: Embedder | undefined, model = teamFor): Promise<Routed[]> {
  return streamTickets(tickets, new MemoryLearning({ embedder, random: seeded(-seed) }), model);
}

async function shares(tickets: Ticket[], seeds: number[], embedder: Embedder | undefined): Promise<Row[]> {
  const rows: Row[] = [];
  for (const seed of seeds.length > 0 ? seeds : SEEDS) {
    const last = (await stream(shuffled(tickets, seeded(seed)), seed, embedder)).slice(-LAST);
    const unattended = unattendedIn(last);
    console.error(`seed ${seed}: ${unattended.length} unattended, ${wrongIn(unattended)} wrong`);
    rows.push(
      {
        what: `seed ${seed}: unattended among the last ${LAST} (scripted)`,
        measured: percent(unattended.length / LAST),
        baseline: `${LAST} tickets`,
        ratio: unattended.length / LAST,
        goal: embedder ? [0.75, Number.POSITIVE_INFINITY] : ANY,
      },
      {
        what: `seed ${seed}: wrong among those, against maxError`,
        measured: `${wrongIn(unattended)}, ${percent(errorOf(unattended))}`,
        baseline: `${percent(errorOf(last))} of all answers`,
        ratio: errorOf(unattended) / MAX_ERROR,
        goal: [0, 1],
      },
    );
  }
  return rows;
}

export async function autonomy(...seeds: number[]): Promise<Row[]> {
  const tickets = readTickets();
  const embedder = tickets.length > 0 && (await embedderFor(tickets));
  if (!embedder) return [];
  const teams = [...new Set(tickets.map(({ team }) => team))];
  const random = seeded(0);
  const guess = (): { team: string } => ({ team: teams[Math.floor(random() * teams.length)] ?? "" });
  const guessed = unattendedIn(await stream(shuffled(tickets, random).slice(0, LAST), 0, embedder, guess)).length;
  const guessing: Row = {
    what: "unattended with a model that guesses (scripted)",
    measured: String(guessed),
    baseline: `${LAST} tickets`,
    ratio: guessed,
    goal: [0, 0],
  };
  return [...(await shares(tickets, seeds, embedder)), guessing];
}

export async function wordsAlone(...seeds: number[]): Promise<Row[]> {
  const tickets = readTickets();
  return tickets.length > 0 ? shares(tickets, seeds, undefined) : [];
}

/** Midway, ten intents go to new teams. */
export async function drift(...seeds: number[]): Promise<Row[]> {
  const tickets = readTickets();
  const embedder = tickets.length > 0 && (await embedderFor(tickets));
  if (!embedder) return [];
  const rows: Row[] = [];
  for (const seed of seeds.length > 0 ? seeds : SEEDS) {
    const random = seeded(seed);
    const order = shuffled(tickets, random);
    const changed = shuffled([...new Set(tickets.map(({ team }) => team))], random).slice(0, CHANGED_INTENTS);
    const middle = Math.floor(order.length / 2);
    const moved = order.map(({ text, team }, at) => ({
      text,
      team: at >= middle && changed.includes(team) ? `new_${team}` : team,
    }));
    rows.push(...recovery(seed, (await stream(moved, seed, embedder)).slice(middle)));
  }
  return rows;
}

function recovery(seed: number, after: Routed[]): Row[] {
  const lost = after.findIndex(({ hasThreshold }) => !hasThreshold);
  const regained = after.findLastIndex(({ hasThreshold }) => !hasThreshold) + 1;
  const meanwhile = unattendedIn(after.slice(0, RECOVERY_CASES));
  const later = unattendedIn(after.slice(RECOVERY_CASES));
  return [
    {
      what: `seed ${seed}: cases until autonomy is taken away (scripted)`,
      measured: `${lost}; held without a break from ${regained}`,
      baseline: `${RECOVERY_CASES}, in which ${wrongIn(meanwhile)} of ${meanwhile.length} went wrong unattended`,
      ratio: lost / RECOVERY_CASES,
      goal: ANY,
    },
    {
      what: `seed ${seed}: wrong among the unattended after those ${RECOVERY_CASES}, against maxError`,
      measured: `${wrongIn(later)} of ${later.length}, ${percent(errorOf(later))}`,
      baseline: `${percent(unattendedIn(after.slice(-LAST)).length / LAST)} of the last ${LAST} unattended`,
      ratio: errorOf(later) / MAX_ERROR,
      goal: [0, 1],
    },
  ];
}
