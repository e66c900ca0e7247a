/** What a task shows, as titled sections, and how two rounds of them differ. */

import { isEqual, isObject, type Json, type JsonObject, mapValues, own } from "../../../workflows/contract/json.ts";
import type { ProcessView, TaskView } from "../../server/read-models/shapes.ts";
import { t } from "../language/language.ts";
import { nodeIn, nodeName } from "../language/names.ts";
import { fieldOf, itemOf, objectIn, simplified, titleOf } from "../parts/json-schema.ts";
import { isFile } from "../parts/plain-text.ts";

export type Section = { key: string; title: string; value: Json | undefined; schema: JsonObject };
export type Change = {
  label: string[];
  name: string;
  schema: JsonObject;
  before: Json | undefined;
  after: Json | undefined;
};

/** The outline of a process has no schemas, so a task brings those for what it shows. */
export function withLabels(process: ProcessView | undefined, { labels }: TaskView): ProcessView | undefined {
  const nodes = mapValues(objectIn(process?.definition.nodes), (node, id) => ({
    ...objectIn(own(labels, id)),
    ...objectIn(node),
  }));
  return process && { ...process, definition: { ...process.definition, nodes } };
}

/** `path` is an entry of `show`, such as `nodes.extract.amount`. */
export function sectionAt(process: ProcessView | undefined, path: string, value: Json | undefined): Section {
  const [root = "", ...keys] = path.split(".");
  const node = root === "nodes" ? keys.shift() : undefined;
  const { type, output, form = {} } = nodeIn(process, node);
  const made = type === "human" ? { properties: { data: form } } : output;
  const whole = root === "input" ? process?.definition.input : made;
  const schema = keys.reduce(fieldOf, simplified(objectIn(whole)));
  const key = keys.at(-1);
  // What somebody filled in is known by their step.
  if (key !== undefined && !(type === "human" && keys.join() === "data"))
    return { key: path, title: titleOf(schema, key), value, schema };
  const title = node === undefined ? titleOf({}, root) : nodeName(process, node);
  return { key: path, title: root === "input" ? t("The request") : title, value, schema };
}

export function sectionsOf(process: ProcessView | undefined, { show, previous }: JsonObject): Section[] {
  const all = isFile(show) ? show : previous;
  if (all !== undefined) return [{ key: "", title: t("What to decide on"), value: all, schema: {} }];
  return Object.entries(objectIn(show)).map(([path, value]) => sectionAt(process, path, value));
}

function isPlainObject(value: Json | undefined): value is JsonObject {
  return isObject(value) && !isFile(value);
}

/** The smallest parts that differ. A list whose length has changed counts as one. */
function differences(change: Change): Change[] {
  const { label, schema, before, after } = change;
  if (isEqual(before ?? null, after ?? null)) return [];
  if (isPlainObject(before) && isPlainObject(after)) {
    return Object.keys({ ...after, ...before }).flatMap((name) => {
      const field = fieldOf(schema, name);
      const values = { before: own(before, name), after: own(after, name) };
      return differences({ label: [...label, titleOf(field, name)], name, schema: field, ...values });
    });
  }
  if (!Array.isArray(before) || !Array.isArray(after) || before.length !== after.length) return [change];
  return after.flatMap((item, at) => {
    const numbered = after.length > 1 ? label.with(-1, `${label.at(-1)} ${at + 1}`) : label;
    return differences({ ...change, label: numbered, schema: itemOf(schema), before: before[at], after: item });
  });
}

export function changesBetween(process: ProcessView | undefined, earlier: JsonObject, now: JsonObject): Change[] {
  const old = sectionsOf(process, earlier);
  const shown = sectionsOf(process, now).flatMap(({ key, title, value, schema }) => {
    const before = old.find((section) => section.key === key)?.value;
    return differences({ label: [title], name: key.split(".").at(-1) ?? "", schema, before, after: value });
  });
  if (shown.length > 0 || !Array.isArray(now.changes)) return shown;
  // Under `then: return` the engine says which steps have changed, even if the task does not show them.
  return now.changes.map(objectIn).flatMap(({ node, path = `nodes.${node}`, before, after }) => {
    const { title, schema } = sectionAt(process, String(path), after);
    return differences({ label: [title], name: "", schema, before, after });
  });
}
