/** `conversation`: talks with a person, in rooms. */
import { z } from "zod";
import { isObject, type Json, type JsonObject, jsonObjectSchema, mapValues } from "../../contract/json.ts";
import type { Path } from "../../contract/problems.ts";
import { asText, suggest } from "../../contract/text.ts";
import {
  checkTimeout,
  type Keys,
  type NodeChecker,
  type NodeFormat,
  type NodeFrom,
  optionalRoute,
  type Site,
} from "../common/node-format.ts";
import { checksOf, toolEntriesOf } from "../common/tools-and-checks.ts";

export const LANGUAGES = ["en", "zh"] as const;
export type Language = (typeof LANGUAGES)[number];

/** The intent of a message that no room is for. */
export const NO_ROOM = "none";
/** A reply travels inline, so this bounds `topic.maxChars` too. */
export const REPLY_CHARS = 16_000;

/** What the engine says by itself, each with the names that its template can read besides the usual ones. */
export const REPLY_NAMES = {
  ask: ["field", "fields"],
  askEither: ["choices", "fields"],
  invalid: ["field", "problem", "fields"],
  confirm: ["summary", "fields"],
  change: ["summary", "fields"],
  done: ["summary", "fields"],
  pending: ["summary", "fields"],
  failed: ["summary", "fields"],
  idle: ["summary", "fields"],
  dropped: [],
  consent: ["tool", "args", "action", "summary"],
  notDone: ["tool", "args", "action", "summary"],
  yesOrNo: [],
  handedOver: [],
  handedBack: [],
  unclear: ["purposes"],
  tooLong: [],
  fallback: [],
  unreported: [],
} as const satisfies Record<string, string[]>;
export type ReplyName = keyof typeof REPLY_NAMES;

export function conversationSchema(keys: Keys) {
  const { withOutput, name, strings, count, route, toolEntry, checks, timeout, retry, modelParams, wording } = keys;
  const replies = z.strictObject(
    mapValues(REPLY_NAMES, () => wording.optional()) as Record<ReplyName, z.ZodOptional<typeof wording>>,
  );

  const bounds = z.strictObject({
    about: z.string().min(1).optional(),
    format: z.string().min(1).optional(),
    avoid: strings.optional(),
    minLines: count.optional(),
    maxLines: count.optional(),
    maxChars: count.max(REPLY_CHARS).optional(),
  });

  // On the node these hold for every room that does not have its own.
  const modelKeys = {
    model: z.string().optional(),
    params: modelParams,
    minConfidence: z.number().min(0).max(1).optional(),
    maxTokens: count.optional(),
    maxTurns: count.optional(),
    maxToolErrors: z.int().min(0).optional(),
    replies: replies.optional(),
  };

  const room = z.strictObject({
    purpose: z.string().min(1).max(300),
    label: wording.optional(),
    rules: z.union([z.string(), strings], "must be text, or a list of rules").optional(),
    fields: jsonObjectSchema.optional(),
    topic: z.union([z.string().min(1), bounds], "must be text, or { about, format, avoid, maxLines, ... }").optional(),
    check: checks.optional(),
    confirm: z.boolean().optional(),
    tools: z.array(toolEntry).optional(),
    customer: z.string().min(1).optional(),
    learnCorrections: z.literal([true, false, "shared"], 'must be true, false or "shared"').optional(),
    ...modelKeys,
    next: route.optional(),
  });

  return z.strictObject({
    type: z.literal("conversation"),
    ...withOutput,
    rooms: z.record(name, room),
    shared: strings.optional(),
    say: wording.optional(),
    language: z.enum(LANGUAGES).optional(),
    message: name.optional(),
    from: keys.people.optional(),
    ...modelKeys,
    selfApproval: keys.selfApproval,
    retry,
    timeout,
    onTimeout: route.optional(),
  });
}

export type Conversation = NodeFrom<typeof conversationSchema>;
export type Room = Conversation["rooms"][string];
export type Bounds = Exclude<Room["topic"], string | undefined>;
export type Wording = NonNullable<Conversation["say"]>;

export const conversation: NodeFormat<typeof conversationSchema> = {
  schema: conversationSchema,
  templates: ["from", "timeout"],
  sites: (node) => [
    { path: ["say"], form: "template", text: node.say },
    ...commonSites(node),
    ...Object.entries(node.rooms).flatMap(([name, room]): Site[] => [
      { path: ["rooms", name, "customer"], form: "template", text: room.customer },
      ...roomSites(room, ["rooms", name]),
    ]),
  ],
  routes: ({ rooms, onTimeout }) => [
    ...Object.entries(rooms).flatMap(([name, { next }]) => optionalRoute(["rooms", name, "next"], next)),
    ...optionalRoute(["onTimeout"], onTimeout),
  ],
  check(node, checker) {
    if (Object.keys(node.rooms).length === 0) checker.report(["rooms"], "must name a room");
    checker.model(node.model, ["model"]);
    for (const [name, room] of Object.entries(node.rooms)) {
      const path = ["rooms", name];
      if (name === NO_ROOM) checker.report(path, "is reserved for a message that no room is for");
      checkRoom(room, path, checker);
      if (room.fields) checkFields(room, [...path, "fields"], checker);
    }
    checkTimeout(node, checker);
  },
  shows: ["say"],
  asksPerson: true,
  toolHolders: ({ rooms }) => Object.values(rooms),
  // A conversation may go on for as long as its user likes.
  mayBeLast: true,
};

/** A room's fields, in the declared order. */
export function propertiesOf({ fields }: Room): Record<string, JsonObject> {
  return mapValues(isObject(fields?.properties) ? fields.properties : {}, (one) => (isObject(one) ? one : {}));
}

/** A room with nothing to collect or write only leads somewhere, such as to a person. No model is asked in it. */
export function isExit({ fields, topic }: Room): boolean {
  return !fields && topic === undefined;
}

export function boundsOf({ topic }: Room): Bounds | undefined {
  return typeof topic === "string" ? { about: topic } : topic;
}

/** An entry of `shared` is the name of a room's field, or else a path into the process, such as `input.customer`. */
export function sharedOf({ shared = [], rooms }: Conversation): { fields: string[]; paths: string[] } {
  const isField = (entry: string): boolean =>
    Object.values(rooms).some((one) => Object.hasOwn(propertiesOf(one), entry));
  return { fields: shared.filter(isField), paths: shared.filter((entry) => !isField(entry)) };
}

/** The sites of the node that apply in every room. */
export function commonSites(node: Conversation): Site[] {
  return [
    ...sharedOf(node).paths.map(
      (text): Site => ({ path: ["shared", node.shared?.indexOf(text) ?? 0], form: "path", text }),
    ),
    ...replySites(node, []),
  ];
}

export function roomSites(room: Room, path: Path): Site[] {
  return [
    ...replySites(room, path),
    ...checksOf(room).map(
      ({ that }, at): Site => ({
        path: [...path, "check", at],
        form: "condition",
        text: that,
        extra: ["output", "fields"],
      }),
    ),
    ...toolEntriesOf(room).flatMap(({ bind, when }, at): Site[] => [
      { path: [...path, "tools", at, "bind"], form: "template", text: bind, extra: ["fields"] },
      { path: [...path, "tools", at, "when"], form: "condition", text: when, extra: ["args", "fields"] },
    ]),
  ];
}

function replySites({ replies }: Pick<Room, "replies">, path: Path): Site[] {
  const given = { ...replies } as Record<string, Json | undefined>;
  return Object.entries(REPLY_NAMES).map(([name, extra]) => ({
    path: [...path, "replies", name],
    form: "template",
    text: given[name],
    extra: [...extra],
  }));
}

function checkRoom(room: Room, path: Path, checker: NodeChecker): void {
  const { report } = checker;
  if (isExit(room) && !room.next) report(path, "needs fields or a topic, or else a next to lead to");
  else if (isExit(room)) {
    for (const key of Object.keys(room).filter((one) => !["purpose", "label", "next"].includes(one)))
      report([...path, key], "has no effect in a room without fields or a topic");
  }
  if (room.customer !== undefined && (room.learnCorrections ?? true) !== true)
    report([...path, "customer"], `has no effect under learnCorrections: ${room.learnCorrections}`);
  const { minLines = 0, maxLines = minLines } = boundsOf(room) ?? {};
  if (minLines > maxLines) report([...path, "topic", "minLines"], "is more than maxLines");
  checker.fixedText(room.rules?.toString(), [...path, "rules"], "List values in shared");
  checker.model(room.model, [...path, "model"]);
  const entries = toolEntriesOf(room);
  for (const [at, entry] of entries.entries()) {
    checker.toolEntry(entry, [...path, "tools", at]);
    if (entries.findIndex(({ name }) => name === entry.name) < at)
      report([...path, "tools", at], `lists "${entry.name}" a second time`);
  }
}

function checkFields(room: Room, path: Path, checker: NodeChecker): void {
  const { report } = checker;
  const properties = propertiesOf(room);
  const names = Object.keys(properties);
  const { type = "object", required } = room.fields ?? {};
  if (type !== "object" || names.length === 0) {
    report(path, "must be the JSON Schema of an object, such as { type: object, required: [...], properties: {...} }");
    return;
  }
  checker.jsonSchema(room.fields, path);
  for (const [at, name] of (Array.isArray(required) ? required.map(String) : []).entries()) {
    if (!names.includes(name))
      report([...path, "required", at], `"${name}" is not among the properties.${suggest(name, names)}`);
  }
  for (const [name, property] of Object.entries(properties)) {
    for (const key of ["x-label", "x-ask", "x-invalid"])
      checker.wording(property[key], [...path, "properties", name, key]);
    if (!["boolean", "undefined"].includes(typeof property["x-inferred"]))
      report([...path, "properties", name, "x-inferred"], "must be true or false");
    checkOptions(property, [...path, "properties", name, "x-options"], checker);
  }
}

function checkOptions(
  { "x-options": options, enum: values }: JsonObject,
  path: Path,
  { report, wording }: NodeChecker,
): void {
  if (options === undefined) return;
  if (!isObject(options)) {
    report(path, "must give values their names, such as { food: { zh: 餐饮 } }");
    return;
  }
  const known = Array.isArray(values) ? values.map(asText) : undefined;
  for (const [value, text] of Object.entries(options)) {
    if (known && !known.includes(value)) report([...path, value], `"${value}" is not in enum.${suggest(value, known)}`);
    wording(text, [...path, value]);
  }
}
