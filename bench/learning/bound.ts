/** Whether the error bound holds, over synthetic streams whose true error is known at every score. */
import { Reviewing } from "../../activities/logic/learning/reviewing.ts";
import { setupOf } from "../../activities/logic/learning/setup.ts";
import { MemoryCases } from "../../client/testing/simulator/memory-cases.ts";
import { definitionFrom } from "../../client/testing/simulator/simulate.ts";
import { fingerprint } from "../../workflows/contract/hash.ts";
import { ANY, type Row } from "../measure.ts";
import { seeded } from "../random.ts";
import { TRIAGE } from "./tickets.ts";

const STREAMS = 200;
const CASES = 3000;
const AUTONOMY = { maxError: 0.05, audit: 0.1 };
const ALLOWED_SHARE = 0.05;

/** The chance that an answer is wrong, by its score's rank from 0 to 1. `level` differs from stream to stream. */
type World = (rank: number, level: number) => number;

const WORLDS: Record<string, World> = {
  "errors fall with the score": (rank, level) => (0.2 + 0.5 * level) * (1 - rank) ** 2,
  "errors jump below some score": (rank, level) => (rank > 0.2 + 0.6 * level ? 0.01 : 0.3),
  "the highest scores are the worst": (rank, level) => (rank > 0.8 ? 0.1 + 0.2 * level : 0.02),
  "5.5 to 8% are wrong at every score": (_, level) => 0.055 + 0.025 * level,
};

/** `expectedWrong` sums the unattended cases' true chances of being wrong, so that luck does not hide a broken bound. */
type Outcome = { unattended: number; wrong: number; expectedWrong: number };

async function runStream(seed: number, errorAt: World): Promise<Outcome> {
  const random = seeded(seed);
  const level = random();
  const definition = definitionFrom(TRIAGE);
  const cases = new MemoryCases();
  const reviewing = new Reviewing(cases, random);
  const of = { tenant: "default", process: definition.name, node: "classify" };
  const answer = { team: "billing" };
  const same = { visit: 1, answer, digest: fingerprint(answer), setup: setupOf(definition, of.node, null) };
  const request = { definition: "", node: of.node, visit: 1, reviewVisit: 2, answer };
  const outcome = { unattended: 0, wrong: 0, expectedWrong: 0 };
  for (let number = 0; number < CASES; number++) {
    const [uid, rank] = [String(number), random()];
    const score = 1 / (1 + Math.exp(2 - 10 * rank));
    await cases.add(of, {
      ...same,
      uid,
      score,
      text: uid,
      words: "",
      group: null,
      embedded: undefined,
      precedents: [],
    });
    const instance = { uid, id: uid, tenant: of.tenant };
    const asked = { ...request, ...AUTONOMY, isAllowed: true, wasSentBack: false, startedBy: null };
    const isWrong = random() < errorAt(rank, level);
    if ((await reviewing.assess(instance, definition, asked)).outcome !== "unattended")
      await reviewing.review(instance, definition, {
        ...request,
        decision: "",
        accepts: !isWrong,
        by: "dana",
        data: null,
      });
    else {
      outcome.unattended++;
      outcome.wrong += Number(isWrong);
      outcome.expectedWrong += errorAt(rank, level);
    }
  }
  return outcome;
}

export async function bound(): Promise<Row[]> {
  const rows: Row[] = [];
  const rowOf = (what: string, outcomes: Outcome[], goal: Row["goal"]): Row => {
    const brokenBy = (key: keyof Outcome): number =>
      outcomes.filter((one) => one[key] > AUTONOMY.maxError * one.unattended).length;
    const unattended = outcomes.reduce((sum, one) => sum + one.unattended, 0) / (outcomes.length * CASES);
    return {
      what,
      measured: `${brokenBy("expectedWrong")} by their true error, ${brokenBy("wrong")} by the errors made`,
      baseline: `${outcomes.length} streams, ${(100 * unattended).toFixed(1)}% unattended`,
      ratio: Math.max(brokenBy("expectedWrong"), brokenBy("wrong")) / outcomes.length,
      goal,
    };
  };
  const all: Outcome[] = [];
  for (const [name, world] of Object.entries(WORLDS)) {
    const each = STREAMS / Object.keys(WORLDS).length;
    for (let stream = 0; stream < each; stream++) all.push(await runStream(all.length, world));
    rows.push(rowOf(`broken where ${name}`, all.slice(-each), ANY));
  }
  const guessed = await runStream(STREAMS, () => 0.5);
  return [
    ...rows,
    rowOf("streams in which the bound is broken", all, [0, ALLOWED_SHARE]),
    {
      what: "unattended where half of the answers are wrong",
      measured: String(guessed.unattended),
      baseline: `${CASES} cases`,
      ratio: guessed.unattended,
      goal: [0, 0],
    },
  ];
}
