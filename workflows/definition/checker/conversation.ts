import { isObject, type JsonObject } from "../../contract/json.ts";
import type { Path } from "../../contract/problems.ts";
import { asText, suggest } from "../../contract/text.ts";
import { toolEntriesOf } from "../nodes/agent.ts";
import { boundsOf, type Conversation, NO_ROOM, propertiesOf, type Room, wordingSchema } from "../nodes/conversation.ts";
import { citesData } from "./expressions.ts";
import type { NodeChecks } from "./nodes.ts";

export function checkConversation(node: Conversation, checks: NodeChecks): void {
  if (Object.keys(node.rooms).length === 0) checks.report(["rooms"], "must name a room");
  checks.model(node.model, ["model"]);
  for (const [name, room] of Object.entries(node.rooms)) {
    const path = ["rooms", name];
    if (name === NO_ROOM) checks.report(path, "is reserved for a message that no room is for");
    checkRoom(room, path, checks);
    if (room.fields) checkFields(room, [...path, "fields"], checks);
  }
}

function checkRoom(room: Room, path: Path, { report, model, tool }: NodeChecks): void {
  if (!room.fields && room.topic === undefined) report(path, "needs fields or a topic");
  const { minLines = 0, maxLines = minLines } = boundsOf(room) ?? {};
  if (minLines > maxLines) report([...path, "topic", "minLines"], "is more than maxLines");
  if (citesData(String(room.rules)))
    report([...path, "rules"], "is fixed text, so that no data reaches the system role. List values in shared");
  model(room.model, [...path, "model"]);
  const entries = toolEntriesOf(room);
  for (const [at, entry] of entries.entries()) {
    tool(entry, [...path, "tools", at]);
    if (entries.findIndex(({ name }) => name === entry.name) < at)
      report([...path, "tools", at], `lists "${entry.name}" a second time`);
  }
}

function checkFields(room: Room, path: Path, { report, schema }: NodeChecks): void {
  const properties = propertiesOf(room);
  const names = Object.keys(properties);
  const { type = "object", required } = room.fields ?? {};
  if (type !== "object" || names.length === 0) {
    report(path, "must be the JSON Schema of an object, such as { type: object, required: [...], properties: {...} }");
    return;
  }
  schema(room.fields, path);
  for (const [at, name] of (Array.isArray(required) ? required.map(String) : []).entries()) {
    if (!names.includes(name))
      report([...path, "required", at], `"${name}" is not among the properties.${suggest(name, names)}`);
  }
  for (const [name, property] of Object.entries(properties)) {
    for (const key of ["x-label", "x-ask", "x-invalid"]) {
      if (key in property && !wordingSchema.safeParse(property[key]).success)
        report([...path, "properties", name, key], "must be text, or { en, zh }");
    }
    checkOptions(property, [...path, "properties", name, "x-options"], report);
  }
}

function checkOptions(
  { "x-options": options, enum: values }: JsonObject,
  path: Path,
  report: NodeChecks["report"],
): void {
  if (options === undefined) return;
  if (!isObject(options)) {
    report(path, "must give values their names, such as { food: { zh: 餐饮 } }");
    return;
  }
  const known = Array.isArray(values) ? values.map(asText) : undefined;
  for (const [value, wording] of Object.entries(options)) {
    if (known && !known.includes(value)) report([...path, value], `"${value}" is not in enum.${suggest(value, known)}`);
    if (!wordingSchema.safeParse(wording).success) report([...path, value], "must be text, or { en, zh }");
  }
}
