/** What a room tells its model, and the answer that it asks for. Both are fixed for a room, so providers can cache them. */
import { type Json, type JsonObject, mapValues } from "../../../workflows/contract/json.ts";
import { boundsOf, propertiesOf, type Room } from "../../../workflows/definition/nodes/conversation.ts";

/** These are checked in code. A model that was held to them would bend a wrong value until it fitted. */
const CHECKED_LATER = new Set(
  "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems".split(" "),
);
/** These too, but the model is told of them, since they say how to write a value down. */
const DESCRIBED = ["format", "pattern"];

export type RoomAnswer = {
  offTopic?: boolean | null;
  partlyOffTopic?: boolean | null;
  fields?: JsonObject | null;
  clear?: Json[] | null;
  startOver?: boolean | null;
  confirmed?: boolean | null;
  topic?: string | null;
  text?: string | null;
  correction?: string | null;
};

export function needsConfirming({ confirm, topic }: Room): boolean {
  return confirm ?? topic === undefined;
}

/** A fields room has words of its own only where it has something to draw them from. */
export function mayWrite({ topic, tools, rules }: Room): boolean {
  return topic !== undefined || Boolean(tools?.length) || rules !== undefined;
}

export function answerSchema(room: Room): JsonObject {
  const flag = (description: string): JsonObject => ({ type: "boolean", description });
  const text = (description: string): JsonObject => ({ type: "string", description });
  const isTopic = room.topic !== undefined;
  const properties: JsonObject = {
    offTopic: flag("True if the message has nothing to do with this room's purpose."),
    ...(room.fields && {
      fields: {
        type: "object",
        description: "Only the values that the message gives or corrects.",
        additionalProperties: false,
        properties: mapValues(propertiesOf(room), loosened),
      },
    }),
    ...(isTopic && {
      topic: text("The subject of the text, in a few words."),
      text: text("The text itself, in the user's language. Empty if there is nothing to write."),
      correction: text("If the user corrects the last text: what they want, as a rule for next time."),
    }),
    ...(needsConfirming(room) && { confirmed: flag("True if the user agrees to what they were asked to confirm.") }),
    ...(!isTopic && mayWrite(room) && { text: text("A short answer, only if the user has asked a question.") }),
    ...(room.fields && {
      clear: { type: "array", description: "Fields that the user takes back.", items: { type: "string" } },
      startOver: flag("True if the user drops the values so far, or begins a new entry."),
    }),
    partlyOffTopic: flag("True if the message also asks for something outside this room's purpose."),
  };
  const required = ["offTopic", ...(room.fields ? ["fields"] : []), ...(isTopic ? ["topic", "text"] : [])];
  const { $defs, definitions } = room.fields ?? {};
  return {
    type: "object",
    required,
    additionalProperties: false,
    properties,
    ...($defs && { $defs }),
    ...(definitions && { definitions }),
  };
}

/** What an answer is held to. It forgives nulls and extra keys, and leaves the fields' values to `fill`. */
export function envelopeOf(schema: JsonObject): JsonObject {
  const properties = mapValues(schema.properties as Record<string, { type: string }>, ({ type }) => ({
    type: [type, "null"],
  }));
  return { type: "object", properties, anyOf: Object.keys(properties).map((key) => ({ required: [key] })) };
}

function loosened(property: JsonObject): JsonObject {
  const isKept = (key: string): boolean =>
    !CHECKED_LATER.has(key) && !DESCRIBED.includes(key) && key !== "default" && !key.startsWith("x-");
  const forms = DESCRIBED.flatMap((key) => (key in property ? `(${key}: ${property[key]})` : []));
  const description = [property.description, ...forms].filter(Boolean).join(" ");
  return {
    ...Object.fromEntries(Object.entries(property).filter(([key]) => isKept(key))),
    ...(description && { description }),
  };
}

export function roomSystem(name: string, room: Room): string {
  const { about, format, avoid, minLines, maxLines, maxChars } = boundsOf(room) ?? {};
  return [
    `You are in the room "${name}" of a conversation. Its purpose: ${room.purpose}`,
    ...[room.rules ?? []].flat(),
    room.fields && "Read field values from the user's message. Never guess one: the user is asked for what is missing.",
    about && `Write only about: ${about}`,
    format && `The text's format: ${format}`,
    avoid && `The text must not mention: ${avoid.join(", ")}`,
    minLines && `The text has at least ${minLines} lines.`,
    maxLines && `The text has at most ${maxLines} lines.`,
    maxChars && `The text has at most ${maxChars} characters.`,
  ]
    .filter(Boolean)
    .join("\n");
}

const DAY_MS = 86_400_000;
const WEEKDAY = new Intl.DateTimeFormat("en", { weekday: "long", timeZone: "UTC" });

/** Today's date in UTC. A small model cannot count days, so a room that asks for a date gets those around it too. */
export function datesAround(room: Room, now: string): string {
  const day = (offset: number): string => {
    const date = new Date(Date.parse(now) + offset * DAY_MS);
    return `${WEEKDAY.format(date)} ${date.toISOString().slice(0, 10)}`;
  };
  const today = `Today is ${day(0)}.`;
  if (!/date|day|when/i.test(JSON.stringify(room.fields ?? {}))) return today;
  return `${today} Yesterday was ${day(-1)}, and the day before ${day(-2)}. Tomorrow is ${day(1)}, and the day after ${day(2)}.`;
}
