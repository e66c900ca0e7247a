/** The agent whose review earns autonomy during a run: its record at the start, and what must hold for its cases. */
import { sqlCases } from "../activities/learning/case-store.ts";
import { wordsIn } from "../activities/logic/learning/search.ts";
import { setupOf } from "../activities/logic/learning/setup.ts";
import type { Database } from "../infra/database/database.ts";
import { DEFAULT_TENANT } from "../workflows/contract/instance.ts";
import { valueAt } from "../workflows/contract/json.ts";
import type { CaseOutcome } from "../workflows/contract/learning.ts";
import type { Definition } from "../workflows/definition/schema.ts";
import { differs } from "./differs.ts";
import type { Evidence, Member } from "./evidence.ts";
import { MODEL, USUAL } from "./orders.ts";

const AGENT = "classify";
export const REVIEW = "check";
/** As the manual promises for the review's `maxError` of 0.1. Taken from the engine, it would follow one that asked for less. */
export const REVIEWS_NEEDED = 42;
/** It becomes the threshold. Every answer that its ten precedents agree with scores more. */
const SEEDED_SCORE = 0.6;

/** Leaves the agent one review short of autonomy, so that the first order's review earns it. */
export async function seedReviews(database: Database, order: Definition): Promise<void> {
  const cases = sqlCases(database);
  const of = { tenant: DEFAULT_TENANT, process: order.name, node: AGENT };
  // What a worker notes of an answer: the model that gave it, that model's settings, and no embedding model.
  const setup = setupOf(order, AGENT, [[MODEL, { model: MODEL }], null]);
  const [text, answer] = [USUAL.goods, { account: USUAL.account }];
  const searched = { text, words: wordsIn(text).join(" "), group: null, embedded: undefined };
  for (let at = 1; at < REVIEWS_NEEDED; at++) {
    const which = { uid: `earlier-${at}`, visit: 0, digest: "" };
    await cases.add(of, { ...which, ...searched, setup, answer, score: SEEDED_SCORE, precedents: [] });
    const { number = 0 } = (await cases.find(of, which)) ?? {};
    await cases.review(of, number, { decision: "approve", by: "clerk", label: answer, isRight: true });
  }
}

function eventsAt({ tree }: Evidence, node: string, type: Member["events"][number]["type"]): Member["events"] {
  return (tree[0]?.events ?? []).filter((event) => event.node === node && event.type === type);
}

export function casesWereRecordedOnce(evidence: Evidence): string[] {
  const { cases } = evidence;
  return [
    ...differs(
      "the answers that have a case",
      cases.map(({ visit, answer }) => ({ visit, answer })),
      eventsAt(evidence, AGENT, "node.completed").map(({ visit, data }) => ({ visit, answer: data.output })),
    ),
    ...differs(
      "the assessments that its cases have",
      cases.map(({ number, assessment }) => [number, assessment?.outcome ?? null]),
      eventsAt(evidence, REVIEW, "review.assessed").map(({ data }) => [data.case, data.outcome]),
    ),
  ];
}

/** It counts the stored reviews itself, and does not go by the assessment alone. */
export function autonomyWasEarned(evidence: Evidence): string[] {
  const unasked = eventsAt(evidence, REVIEW, "node.completed").filter(
    ({ data }) => valueAt(data, ["output", "by"]) === null,
  );
  const unattended = evidence.cases.filter(({ assessment }) => assessment?.outcome === "unattended");
  return [
    ...differs("the reviews that nobody decided", unasked.length, unattended.length),
    ...unattended.flatMap(({ number, assessment, agreedBefore }) => {
      const { score = null, threshold = null, evidence: grounds = null } = assessment ?? {};
      const faults = [
        (score === null || threshold === null || score < threshold) &&
          `the score ${score} and the threshold ${threshold}`,
        agreedBefore < REVIEWS_NEEDED && `only ${agreedBefore} reviews that had agreed`,
        grounds && grounds.reviews > agreedBefore && `${grounds.reviews} reviews as evidence, of ${agreedBefore}`,
      ];
      return faults.filter(Boolean).map((fault) => `case ${number} went unattended with ${fault}`);
    }),
  ];
}

/** Every case that did not go unattended, an audited one too, is labelled as the clerk decided. */
export function casesGotTheirReviews(evidence: Evidence): string[] {
  const tasks = eventsAt(evidence, REVIEW, "task.opened").map(({ data }) => data.task);
  const closed = eventsAt(evidence, REVIEW, "task.closed").map(({ data }) => data);
  return evidence.cases.flatMap(({ number, assessment, answer, review }) => {
    const isForPerson = assessment?.outcome !== "unattended";
    const [{ decision = null, data = null } = {}] = closed;
    const wanted = isForPerson
      ? { decision, by: "clerk", isRight: decision === "approve", label: data ?? answer }
      : { decision: null, by: null, isRight: null, label: null };
    return [
      ...differs(`the tasks for case ${number}, which was ${assessment?.outcome}`, tasks.length, Number(isForPerson)),
      ...differs(`the review of case ${number}`, review, wanted),
    ];
  });
}

/** Of a whole run. Whether a case that reaches the threshold is audited is up to chance, so either will do. */
export function earnedDuringRun(outcomes: readonly CaseOutcome[]): string[] {
  const isEarned = outcomes.includes("unattended") || outcomes.includes("audit");
  return [
    ...differs("the cases from before autonomy", outcomes.filter((outcome) => outcome === "notEarned").length, 1),
    ...(isEarned || outcomes.length < 2 ? [] : ["no case reached the threshold"]),
  ];
}
