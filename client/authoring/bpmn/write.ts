/** A graph as YAML, laid out as a person would write it. */
import { Document, isCollection, isMap, isScalar, isSeq, YAMLMap, type Node as YamlNode } from "yaml";
import type { Json, JsonObject } from "../../../workflows/contract/json.ts";
import { plainText } from "./expressions/cel.ts";
import type { Arc, Step } from "./graph.ts";
import { Names, oneLine } from "./reading/names.ts";

const COMMENT_CHARS = 110;
const TITLE_CHARS = 200;
/** The keys that have a line for each of their entries. */
const TALL = ["next", "onError", "branches", "decisions", "rules", "inputs", "set", "defaults"];

export interface Page {
  comments: string[];
  head: JsonObject;
  nodes: { step: Step; comments: string[] }[];
}

function routeOf(arcs: Arc[]): Json {
  const [first, second] = arcs;
  return first && !second ? first.to.id : arcs.map(({ when, to }) => edgeOf(when, to));
}

function edgeOf(when: string | undefined, { id }: Step): JsonObject {
  return when === undefined ? { to: id } : { when, to: id };
}

function byName(arcs: Arc[], targetOf: (arc: Arc) => Json): JsonObject {
  const names = new Names();
  return Object.fromEntries(
    arcs.map((arc) => [
      arc.branch ?? names.take(arc.label ?? "", arc.to.type === "join" ? "skip" : arc.to.id),
      targetOf(arc),
    ]),
  );
}

function onwardOf({ type, join }: Step, arcs: Arc[]): JsonObject {
  if (type === "split") {
    return { branches: byName(arcs, ({ when, to }) => (when ? edgeOf(when, to) : to.id)), join: join?.id ?? "" };
  }
  if (type === "human")
    return { decisions: arcs.length > 1 ? byName(arcs, ({ to }) => to.id) : { done: routeOf(arcs) } };
  return arcs.length > 0 ? { next: routeOf(arcs) } : {};
}

/** A line for each field. */
function layOutSchema(schema: unknown): void {
  if (!isMap(schema)) return;
  const properties = schema.get("properties");
  const fields = isMap(properties) ? properties.items.map(({ value }) => value) : [];
  for (const part of [schema.get("required"), ...fields]) if (isCollection(part)) part.flow = true;
}

/** A title is a template. One that would then be too long has its braces parted instead. */
function titleOf(name: string): string {
  return plainText(name).length <= TITLE_CHARS
    ? plainText(name)
    : name.replace(/\{(?=\{)/g, "{ ").slice(0, TITLE_CHARS);
}

function nodeOf(step: Step, document: Document): YamlNode {
  const under = (key: Arc["key"]): Arc[] => step.arcs.filter((arc) => arc.key === key);
  const { timeout, ...keys } = step.keys;
  if (typeof keys.title === "string") keys.title = titleOf(keys.title);
  if (Array.isArray(keys.assignees) && keys.assignees.length === 1) keys.assignees = keys.assignees[0] ?? null;
  const value: JsonObject = {
    type: step.type,
    ...keys,
    ...onwardOf(step, under(undefined)),
    ...(timeout && { timeout }),
  };
  for (const key of ["onTimeout", "onError"] as const) if (under(key).length > 0) value[key] = routeOf(under(key));
  const node = document.createNode(value, { aliasDuplicateObjects: false });
  for (const { key, value: part } of isMap(node) ? node.items : []) {
    if (!isCollection(part)) continue;
    if (String(key) === "form") {
      layOutSchema(part);
      continue;
    }
    const isTall = TALL.includes(String(key)) && (part.items.length > 1 || String(key) === "rules");
    part.flow = !isTall;
    for (const [at, item] of part.items.entries()) {
      const entry = isSeq(part) ? item : (item as { value: unknown }).value;
      if (!isMap(entry)) continue;
      entry.flow = true;
      const label = String(key) === "next" && under(undefined)[at]?.label;
      if (label) entry.comment = ` ${label}`;
    }
  }
  return node;
}

/** Long lines are wrapped at spaces, and go on indented. */
function commentOf(lines: string[]): string {
  const wrap = new RegExp(`\\S.{0,${COMMENT_CHARS}}(?= |$)|\\S+`, "gu");
  return lines.map((line) => ` ${(oneLine(line, 4000).match(wrap) ?? []).join("\n   ")}`).join("\n");
}

export function yamlOf({ comments, head, nodes }: Page, closing: string[]): string {
  const document = new Document(head, { aliasDuplicateObjects: false });
  layOutSchema(document.get("input"));
  document.commentBefore = commentOf(comments);
  if (closing.length > 0) document.comment = commentOf(closing);
  const map = new YAMLMap();
  for (const [at, { step, comments }] of nodes.entries()) {
    const pair = document.createPair(step.id, nodeOf(step, document));
    if (isScalar(pair.key)) Object.assign(pair.key, { commentBefore: commentOf(comments), spaceBefore: at > 0 });
    map.items.push(pair);
  }
  document.set("nodes", map);
  return document.toString({ lineWidth: 0 });
}
