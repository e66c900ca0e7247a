/** Rooms beside one flat prompt, on a real model: routing, field accuracy and tokens over 20 labelled dialogues. */
import { isObject, type JsonObject } from "../workflows/contract/json.ts";
import { type Dialogue, readSample, type Sample, type UserTurn } from "./dialogues-data.ts";
import { complete, type Message, type Spent } from "./dialogues-model.ts";
import { replay, type Tracked } from "./dialogues-replay.ts";
import type { Row } from "./measure.ts";

/** Every fifth, which takes four from each of the sample's source files. */
const EVERY = 5;

type Score = Spent & Record<"turns" | "routed" | "labelled" | "given" | "right", number>;

/** People answered the data set's assistant and not ours, so both sides are told what it had said. */
function messageOf({ text, after }: UserTurn): string {
  return after === undefined ? text : `(You said: ${after}) ${text}`;
}

function inRooms(sample: Sample, dialogue: Dialogue, spent: Spent): Promise<Tracked> {
  return replay(sample, dialogue, messageOf, async ({ messages, output }) => ({
    $reply: await complete(messages, output, spent),
  }));
}

/** One prompt with every service and the whole dialogue so far. As in a room, code adds the values up. */
async function inOnePrompt({ rooms }: Sample, { turns }: Dialogue, spent: Spent): Promise<Tracked> {
  const services = Object.entries(rooms).map(([name, { purpose, fields }]) => {
    return `${name}: ${purpose}. Fields: ${JSON.stringify(fields.properties)}`;
  });
  const names = Object.values(rooms).flatMap(({ fields }) => Object.keys(fields.properties));
  const closed = { type: "object", additionalProperties: false };
  const properties = {
    intent: { type: "string", enum: Object.keys(rooms) },
    fields: { ...closed, properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])) },
  };
  const schema: JsonObject = { ...closed, required: ["intent", "fields"], properties };
  const task =
    'Name the service that the last message is for, and only the values that it gives or corrects. Never guess one. Answer with JSON alone: {"intent": service, "fields": {name: value}}. The services:';
  const messages: Message[] = [{ role: "system", content: [task, ...services].join("\n") }];
  const tracked: Tracked = { routes: [], values: {} };
  for (const turn of turns) {
    messages.push({ role: "user", content: messageOf(turn) });
    const { content, finishReason } = await complete(messages, schema, spent);
    const { intent = null, fields } = finishReason === "stop" ? JSON.parse(content) : { fields: null };
    tracked.routes.push(intent);
    if (!isObject(fields)) continue;
    messages.push({ role: "assistant", content });
    const known = Object.entries(fields).filter(([name, value]) => value && rooms[intent]?.fields.properties[name]);
    tracked.values[intent] = { ...tracked.values[intent], ...Object.fromEntries(known) };
  }
  return tracked;
}

function addScore(score: Score, { turns, labels }: Dialogue, { routes, values }: Tracked): void {
  score.turns += turns.length;
  score.routed += turns.filter((turn, at) => (routes[at] ?? "") in turn.labels).length;
  score.labelled += Object.values(labels).flatMap(Object.keys).length;
  for (const [service, fields] of Object.entries(values)) {
    for (const [slot, value] of Object.entries(fields)) {
      score.given++;
      score.right += Number(
        labels[service]?.[slot]?.some((one) => one.toLowerCase() === String(value).toLowerCase()) ?? 0,
      );
    }
  }
}

export async function dialogues(): Promise<Row[]> {
  const { STEPWELL_DATA: data, OPENAI_BASE_URL: url } = process.env;
  if (!data || !url) {
    console.error("SKIPPED: the dialogues benchmark needs STEPWELL_DATA and OPENAI_BASE_URL.");
    return [];
  }
  const sample = readSample(data);
  const zero = { calls: 0, input: 0, output: 0, unfinished: 0, turns: 0, routed: 0, labelled: 0, given: 0, right: 0 };
  const [rooms, flat]: [Score, Score] = [{ ...zero }, { ...zero }];
  for (const dialogue of sample.dialogues.filter((_, at) => at % EVERY === 0)) {
    addScore(rooms, dialogue, await inRooms(sample, dialogue, rooms));
    addScore(flat, dialogue, await inOnePrompt(sample, dialogue, flat));
    console.error(`after ${dialogue.id}: ${JSON.stringify({ rooms, flat })}`);
  }
  const share = (what: string, part: keyof Score, whole: keyof Score): Row => {
    const ratio = rooms[part] / rooms[whole] / (flat[part] / flat[whole]);
    return {
      what,
      measured: `rooms: ${rooms[part]} of ${rooms[whole]}`,
      baseline: `flat: ${flat[part]} of ${flat[whole]}`,
      ratio,
      goal: [1, Infinity],
    };
  };
  const tokens = ({ input, output, calls }: Score): string => `${input} in, ${output} out, ${calls} calls`;
  return [
    share("dialogues: turns routed rightly", "routed", "turns"),
    share("dialogues: labelled values found", "right", "labelled"),
    share("dialogues: given values that are right", "right", "given"),
    {
      what: "dialogues: tokens",
      measured: `rooms: ${tokens(rooms)}`,
      baseline: `flat: ${tokens(flat)}`,
      ratio: (rooms.input + rooms.output) / (flat.input + flat.output),
      goal: [0, 1],
    },
  ];
}
