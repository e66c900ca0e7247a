/** The work of a run: what each instance is given, and what its people and its model will say. */
import type { Json, JsonObject } from "../workflows/contract/json.ts";
import { Dice } from "./dice.ts";

export const MODEL_FAULTS = ["stall", "rate limit", "cut"] as const;
export type ModelFault = (typeof MODEL_FAULTS)[number];

export interface Order {
  id: string;
  input: JsonObject;
  /** Through the SDK, by a trigger, or on the sealed engine of release 0.1.0. */
  begins: "directly" | "by trigger" | "sealed";
  /** What the portal sends it through a trigger, each after a pause and wherever the work then stands. */
  messages: { name: "note" | "withdraw"; afterMs: number }[];
  /** By node, the decisions on its tasks in turn. After these it is `approve`. */
  decisions: Record<string, string[]>;
  /** What happens to its requests to the model, in turn. Null: it is answered. */
  modelFaults: (ModelFault | null)[];
}

/** Starts every order, and has the role that approves them. */
export const REQUESTER = "requester";
export const PEOPLE = {
  [REQUESTER]: { roles: ["finance"] },
  clerk: { roles: ["finance", "legal"] },
  portal: {},
  ops: { roles: ["admin"] },
};

export const MODEL = "scripted";
export const USUAL = { goods: "office chairs", account: "furniture" };
/** The model always gets these wrong. No precedent bears its answer out, so they always reach the clerk. */
const UNUSUAL = { goods: "forklifts", account: "machinery", mistaken: "sundries", every: 5, first: 2 };

/** These come round in turn, so that a short run has them all. */
const COURSES: Order["decisions"][] = [
  {},
  { review: ["revise"] },
  { counsel: [] },
  { counsel: ["revise"] },
  {},
  { review: ["reorder"] },
  { review: ["reject"] },
];
const PARTS = ["plain", "quoted", "plain", "signed"];
/** Enough for the terms to travel as a file. */
const MANY_CLAUSES = 400;
/** As the manual promises. Taken from the engine, it would follow an engine that had stopped retrying. */
export const ATTEMPTS = 4;
/** One order in so many meets as many faults in a row as a step has attempts. A rate limit uses up none. */
const UNLUCKY_EVERY = 25;

const WITHDRAWN_EVERY = 8;
/** Those that begin on the sealed engine all begin first, so there are only a few: one in each of the first rounds of courses. */
const SEALED = { course: 4, below: 70 };
const LONGEST_PAUSE_MS = 3000;

export function processOf({ begins }: Order): string {
  return begins === "sealed" ? "older-order" : "order";
}

export function isWithdrawn({ messages }: Order): boolean {
  return messages.some(({ name }) => name === "withdraw");
}

export function ordersOf(seed: number, count: number): Order[] {
  return Array.from({ length: count }, (_, at): Order => {
    const dice = new Dice(seed, "order", at);
    const id = `o${at}`;
    const isUnusual = at % UNUSUAL.every === UNUSUAL.first;
    const decisions = { ...COURSES[at % COURSES.length], ...(isUnusual && { check: ["correct"] }) };
    const { goods } = isUnusual ? UNUSUAL : USUAL;
    const parts = [PARTS[at % PARTS.length] ?? "plain", ...dice.pick([[], [], [dice.pick(PARTS)]])];
    const input = {
      order: id,
      goods,
      parts,
      counsel: "counsel" in decisions,
      clauses: dice.pick([3, 3, MANY_CLAUSES]),
    };
    const fault = (): ModelFault => dice.pick(MODEL_FAULTS);
    const modelFaults =
      at % UNLUCKY_EVERY === MODEL_FAULTS.length
        ? Array.from({ length: ATTEMPTS }, (): ModelFault => dice.pick(["stall", "cut"]))
        : [MODEL_FAULTS[at] ?? null, ...Array.from({ length: 6 }, () => (dice.between(0, 1) < 0.15 ? fault() : null))];
    if (at % COURSES.length === SEALED.course && at < SEALED.below)
      return { id, input, decisions, modelFaults, begins: "sealed", messages: [] };
    const names = Array<"note" | "withdraw">((at + 1) % 3).fill("note");
    if ((at + 1) % WITHDRAWN_EVERY === 0) names.push("withdraw");
    const messages = names.map((name) => ({ name, afterMs: dice.between(0, LONGEST_PAUSE_MS) }));
    return { id, input, decisions, modelFaults, begins: at % 2 === 1 ? "by trigger" : "directly", messages };
  });
}

/** `earlier` is how many tasks the node has had before this one. */
export function replyOf({ decisions }: Order, node: string, earlier: number): { decision: string; data?: Json } {
  const decision = decisions[node]?.[earlier] ?? "approve";
  return decision === "correct" ? { decision, data: { account: UNUSUAL.account } } : { decision };
}

/** The scripted model. Its answer depends on the request alone, so that asking again changes nothing. */
export function answerTo({ messages }: { messages: readonly { role: string; content?: unknown }[] }): Json {
  const text = messages.map(({ content }) => String(content)).join("\n");
  const [, goods] = /Name the account for order o\d+: ([^.]+)/.exec(text) ?? [];
  if (goods !== undefined) return { account: goods.includes(USUAL.goods) ? USUAL.account : UNUSUAL.mistaken };
  const [, part] = /Book a courier for order o\d+: ([^.]+)/.exec(text) ?? [];
  if (part !== undefined) {
    const hasBooked = messages.some(({ role }) => role === "tool");
    return hasBooked ? `A courier takes ${part}.` : { $reply: { toolCalls: [{ name: "bookCourier" }] } };
  }
  const [, order, clauses] = /Draft the terms of order (o\d+), (\d+)/.exec(text) ?? [];
  if (order) return Array.from({ length: Number(clauses) }, (_, at) => `Clause ${at} binds order ${order}.`).join("\n");
  const [, number, round] = /Read order o(\d+), round (\d+)/.exec(text) ?? [];
  if (round) return { amount: 1000 * Number(round) + Number(number) };
  throw new Error(`No answer is scripted for: ${text.slice(-200)}`);
}
