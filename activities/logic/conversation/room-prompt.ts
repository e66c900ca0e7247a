/** What a room tells its model, and the answer that it asks for. Both are fixed for a room, so providers can cache them. */
import { type Json, type JsonObject, mapValues } from "../../../workflows/contract/json.ts";
import { asText } from "../../../workflows/contract/text.ts";
import { boundsOf, propertiesOf, type Room } from "../../../workflows/definition/nodes/conversation.ts";
import { type Clock, datesText } from "./dates.ts";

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
  amends?: boolean | null;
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
    offTopic: flag("true if the user now asks for something other than this room's purpose, else false."),
    ...(room.fields && {
      fields: {
        type: "object",
        description:
          "an object with the values that the last message gives or corrects, in its own words. A field that it does not give is null. Never guess. The fields:",
        additionalProperties: false,
        // A server that enforces a schema lets no model go back to a key that it has passed over. So every field is
        // written, if only as null.
        required: Object.keys(propertiesOf(room)),
        properties: mapValues(propertiesOf(room), (property) => ({ anyOf: [loosened(property), { type: "null" }] })),
      },
    }),
    ...(isTopic && {
      topic: text("the subject of the text, in a few words."),
      text: text("the text itself, in the user's language. Empty if there is nothing to write."),
      correction: text("if the user corrects the last text, what they want, as a rule for next time."),
    }),
    ...(needsConfirming(room) && { confirmed: flag("true if the user agrees to what they were asked to confirm.") }),
    ...(!isTopic && mayWrite(room) && { text: text("a short answer, only if the user has asked a question.") }),
    ...(room.fields && {
      clear: {
        type: "array",
        description: "a list of the fields that the user takes back.",
        items: { type: "string" },
      },
      startOver: flag("true if the user drops the values so far, or begins a new entry."),
    }),
    ...(room.fields && !isTopic && !room.next && { amends: flag("true if the user changes the finished entry.") }),
    partlyOffTopic: flag("true if the message is for this room and also asks for something else."),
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

/** The model's words reach the user as they are, so they can be shown while they are written. */
export function isSaidUnchecked(room: Room): boolean {
  const { about, format, ...limits } = boundsOf(room) ?? {};
  const isChecked = room.check !== undefined || room.minConfidence !== undefined || Object.keys(limits).length > 0;
  // With fields, the text may be held back for a question.
  return room.topic !== undefined && !room.fields && !isChecked;
}

/** What changes from day to day comes last. */
export function roomSystem(name: string, room: Room, clock: Clock): string {
  const { about, format, avoid, minLines, maxLines, maxChars } = boundsOf(room) ?? {};
  const asksForDate = /"format":"date|yyyy|\{4\}-/i.test(JSON.stringify(room.fields ?? {}));
  return [
    `You are in the room "${name}" of a conversation. Its purpose: ${room.purpose}`,
    ...[room.rules ?? []].flat(),
    about && `Write only about: ${about}`,
    format && `The text's format: ${format}`,
    avoid && `The text must not mention: ${avoid.join(", ")}`,
    minLines && `The text has at least ${minLines} lines.`,
    maxLines && `The text has at most ${maxLines} lines.`,
    maxChars && `The text has at most ${maxChars} characters.`,
    formText(room),
    (asksForDate || mayWrite(room)) && datesText(clock, asksForDate),
  ]
    .filter(Boolean)
    .join("\n");
}

/** The answer's schema in lines, which take half the tokens of its JSON and are easier on a small model. */
function formText(room: Room): string {
  const { properties, required, $defs, definitions } = answerSchema(room);
  const entries = Object.entries(properties as Record<string, JsonObject>);
  const linesOf = (isRequired: boolean): string[] =>
    entries
      .filter(([key]) => (required as string[]).includes(key) === isRequired)
      .flatMap(([key, { description }]) => [
        `"${key}": ${description}`,
        ...(key === "fields" ? Object.entries(mapValues(propertiesOf(room), loosened)).map(fieldLine) : []),
      ]);
  const shared = $defs ?? definitions;
  // It shows a small model that null will do, where it would make a value up.
  const nothing = { offTopic: false, fields: mapValues(propertiesOf(room), () => null) };
  return [
    "Give your answer as one line of JSON alone, with these keys:",
    ...linesOf(true),
    "Add these keys only where they apply:",
    ...linesOf(false),
    ...(room.topic === undefined ? [`For a message that gives nothing: ${JSON.stringify(nothing)}`] : []),
    ...(shared ? [`Definitions: ${JSON.stringify(shared)}`] : []),
  ].join("\n");
}

function fieldLine([field, { description, type = "string", enum: options, ...rest }]: [string, JsonObject]): string {
  const form = Array.isArray(options) ? options.map(asText).join(" | ") : type !== "string" && asText(type);
  const parts = [description, form && `(${form})`, Object.keys(rest).length > 0 && JSON.stringify(rest)];
  return [`- ${field}:`, ...parts].filter(Boolean).join(" ");
}
