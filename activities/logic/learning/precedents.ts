/** The reviewed cases that are most like a new one, and how far they bear an answer out. */
import { canonicalJson, isEqual, isObject, type Json, own } from "../../../workflows/contract/json.ts";
import type { Precedent } from "../../../workflows/contract/learning.ts";
import type { Labelled } from "./cases.ts";
import type { Match } from "./search.ts";

export type Neighbour = Match<Labelled> & { weight: number };

const VOTERS = 10;
/** A case at this distance has the weight 1. So has the doubt that is counted against every answer. */
const FAR = 0.7;
/** Nothing counts as nearer, so that one duplicate cannot outweigh everything. */
const NEAR = 0.05;
/** How steeply weight falls with distance. Likeness in words is the weaker sign, so there more neighbours have a say. */
const STEEPNESS = { meaning: 4, words: 2 };
/** What is left of its weight to a case from before a drift. */
const AFTER_DRIFT = 0.05;
/** Fewer than this do not settle a case, or show that a field is free text. */
const SEVERAL = 3;

/** The weightiest first. */
export function weighed(matches: Match<Labelled>[], driftAfter: number): Neighbour[] {
  return matches
    .map((match) => {
      const steepness = match.byMeaning === undefined ? STEEPNESS.words : STEEPNESS.meaning;
      const weight = (FAR / Math.max(NEAR, 1 - match.similarity)) ** steepness;
      return { ...match, weight: match.id <= driftAfter ? weight * AFTER_DRIFT : weight };
    })
    .sort((a, b) => b.weight - a.weight || b.id - a.id);
}

/** From 0 to 1: the share of the neighbours' weight that agrees with the answer, less the further away they are. */
export function scoreOf(answer: Json, neighbours: Neighbour[]): { score: number; precedents: Precedent[] } {
  const voters = neighbours.slice(0, VOTERS);
  const fields = comparedFields(answer, voters);
  const agrees = ({ label }: Neighbour): boolean =>
    label !== null &&
    fields.length > 0 &&
    fields.every((field) => isEqual(fieldOf(label, field), fieldOf(answer, field)));
  return {
    score: shareOf(voters.filter(agrees), voters),
    precedents: voters.map((one) => ({
      case: one.id,
      similarity: Number(one.similarity.toFixed(3)),
      agrees: agrees(one),
    })),
  };
}

/** The answer that several neighbours have given word for word, if it has at least this score. */
export function settledBy(neighbours: Neighbour[], leastScore: number): Json | undefined {
  const voters = neighbours.slice(0, VOTERS);
  const label = voters[0]?.label ?? null;
  const agreeing = voters.filter((one) => label !== null && isEqual(one.label, label));
  return agreeing.length >= SEVERAL && shareOf(agreeing, voters) >= leastScore ? label : undefined;
}

function shareOf(some: Neighbour[], all: Neighbour[]): number {
  const sum = (voters: Neighbour[]): number => voters.reduce((total, { weight }) => total + weight, 0);
  return sum(some) / (sum(all) + 1);
}

/** Null stands for the whole of an answer that has no fields. */
function fieldOf(value: Json, field: string | null): Json {
  if (field === null) return value;
  return (isObject(value) ? own(value, field) : undefined) ?? null;
}

/** Precedents cannot speak for a field that is different nearly every time, such as a reason or an invoice's number. */
function comparedFields(answer: Json, voters: Neighbour[]): (string | null)[] {
  if (!isObject(answer)) return [null];
  const labels = voters.flatMap(({ label }) => (isObject(label) ? [label] : []));
  const fields = [...new Set([answer, ...labels].flatMap((one) => Object.keys(one)))];
  const isFree = (field: string): boolean =>
    labels.length >= SEVERAL &&
    new Set(labels.map((label) => canonicalJson(fieldOf(label, field)))).size > 0.75 * labels.length;
  const compared = fields.filter((field) => !isFree(field));
  return compared.length > 0 ? compared : fields;
}
