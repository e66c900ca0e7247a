/** Labelled dialogues through rooms: with a model scripted from the labels, and on a real one beside one flat prompt. */
import { type Dialogue, processOf, readSample, type Sample, type UserTurn } from "./dialogues-data.ts";
import { inOnePrompt } from "./dialogues-flat.ts";
import { fromLabels } from "./dialogues-labels.ts";
import { complete, type Spent } from "./dialogues-model.ts";
import { replay, type Tracked } from "./dialogues-replay.ts";
import { ANY, type Row } from "./measure.ts";

type Score = Spent & Record<"turns" | "routed" | "labelled" | "given" | "right", number>;

function noScore(): Score {
  return { calls: 0, input: 0, output: 0, unfinished: 0, turns: 0, routed: 0, labelled: 0, given: 0, right: 0 };
}

function addScore(score: Score, { turns, labels }: Dialogue, { routes, values }: Tracked): void {
  score.turns += turns.length;
  score.routed += turns.filter((turn, at) => (routes[at] ?? "") in turn.labels).length;
  score.labelled += Object.values(labels).flatMap(Object.keys).length;
  for (const [service, fields] of Object.entries(values)) {
    for (const [slot, value] of Object.entries(fields)) {
      score.given++;
      if (labels[service]?.[slot]?.some((one) => one.toLowerCase() === String(value).toLowerCase())) score.right++;
    }
  }
}

async function scripted(sample: Sample): Promise<Row> {
  const score = noScore();
  for (const dialogue of sample.dialogues)
    addScore(
      score,
      dialogue,
      await replay(sample, dialogue, ({ text }) => text, fromLabels(dialogue).model, processOf(sample, true)),
    );
  return {
    what: `${sample.dialogues.length} dialogues, scripted: values in the rooms`,
    measured: `${score.right} right of ${score.given}`,
    baseline: `${score.labelled} labelled`,
    ratio: score.right / Math.max(score.given, score.labelled),
    goal: [1, Infinity],
  };
}

/** People answered the data set's assistant and not ours, so both sides are told what it had said. */
function messageOf({ text, after }: UserTurn): string {
  return after === undefined ? text : `(You said: ${after}) ${text}`;
}

/**
 * It takes the shortest dialogues after the first `skipped`, so that a model on a CPU can finish. One call is made at a
 * time, so that the server's prefix cache holds.
 */
async function onRealModel(sample: Sample, count: number, skipped: number): Promise<Row[]> {
  const [rooms, flat] = [noScore(), noScore()];
  const chosen = sample.dialogues.toSorted((a, b) => a.turns.length - b.turns.length).slice(skipped, skipped + count);
  for (const dialogue of chosen) {
    const tracked = await replay(sample, dialogue, messageOf, async ({ messages, output }) => ({
      $reply: await complete(messages, output, rooms),
    }));
    addScore(rooms, dialogue, tracked);
    addScore(flat, dialogue, await inOnePrompt(sample, dialogue, messageOf, (...asked) => complete(...asked, flat)));
    console.error(`${flat.turns} turns: ${JSON.stringify({ rooms, flat })}`);
  }
  const row = (what: string, text: (score: Score) => string, figure: (score: Score) => number, goal = ANY): Row => ({
    what: `${chosen.length} dialogues, real model: ${what}`,
    measured: `rooms: ${text(rooms)}`,
    baseline: `flat: ${text(flat)}`,
    ratio: figure(rooms) === figure(flat) ? 1 : figure(rooms) / figure(flat),
    goal,
  });
  const share = (what: string, part: keyof Score, whole: keyof Score, goal = ANY): Row =>
    row(
      what,
      (score) => `${score[part]} of ${score[whole]}`,
      (score) => score[part] / Math.max(score[whole], 1),
      goal,
    );
  return [
    share("turns routed rightly", "routed", "turns"),
    share("labelled values found", "right", "labelled", [1, Infinity]),
    share("given values that are right", "right", "given"),
    share("answers cut off", "unfinished", "calls"),
    row(
      "tokens",
      ({ input, output }) => `${input} in, ${output} out`,
      ({ input, output }) => input + output,
      [0, 0.5],
    ),
  ];
}

export async function dialogues(count = 20, skipped = 0): Promise<Row[]> {
  const { STEPWELL_DATA: data, OPENAI_BASE_URL: url } = process.env;
  if (!data) {
    console.error("skipped: set STEPWELL_DATA to the folder that holds sgd/dialogues.jsonl");
    return [];
  }
  const sample = readSample(data);
  if (!url) console.error("skipped: the dialogues on a real model. Set OPENAI_BASE_URL to its server.");
  const real = url ? await onRealModel(sample, count, skipped) : [];
  return [await scripted(sample), ...real];
}
