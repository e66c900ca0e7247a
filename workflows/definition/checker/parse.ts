import { messageOf } from "../../contract/errors.ts";
import { isDeeperThan, isObject, type Json, jsonBytes, own } from "../../contract/json.ts";
import type { Limits } from "../../contract/limits.ts";
import { type Path, type Problem, parseWith } from "../../contract/problems.ts";
import { asText, suggest } from "../../contract/text.ts";
import { extended } from "../../patterns/extend.ts";
import { type Definition, type Node, nodeSchemas, outlineSchema, rulesFile } from "../schema.ts";
import { rulesFromCsv, rulesFromSheets, type Sheet } from "../table/from-file.ts";
import { checkDefinition, type Surroundings } from "./check.ts";

export interface ParseOptions extends Surroundings {
  limits: Limits;
  /** Reads the text that a `{ file }` names. */
  readText?: (file: string) => string;
  /** The same for an .xlsx file. */
  readSheets?: (file: string) => Sheet[];
}

export type Parsed = { definition: Definition } | { problems: Problem[] };

/** Turns what an author wrote into a checked definition, or reports everything that is wrong with it. */
export function parseDefinition(source: unknown, options: ParseOptions): Parsed {
  const refusal = sizeProblem(source, options.limits);
  if (refusal) return { problems: [{ path: [], message: refusal }] };
  // `$schema` is for editors.
  const { $schema: _, ...authored } = JSON.parse(JSON.stringify(source));
  const whole = extended(authored);
  if ("problems" in whole) return whole;
  const problems: Problem[] = [];
  const raw = withTexts(whole.value, [], options, problems);
  const outline = parseWith(outlineSchema, raw);
  if ("problems" in outline) problems.push(...outline.problems);

  const nodes: Record<string, Node> = {};
  const written = isObject(raw) && isObject(raw.nodes) ? raw.nodes : {};
  const broken = new Set<string>();
  for (const [id, value] of Object.entries(written)) {
    readRoomRules(value, ["nodes", id], options, problems);
    const read = withRules(withTexts(value, ["nodes", id], options, problems), options);
    const node = "problems" in read ? read : parseNode(read.value);
    if ("problems" in node) {
      broken.add(id);
      problems.push(...node.problems.map(({ path, message }) => ({ path: ["nodes", id, ...path], message })));
    } else if (!(id in Object.prototype)) nodes[id] = node.value;
  }

  const head = "value" in outline ? outline.value : soundPart(raw, outline.problems);
  const definition = { ...head, nodes };
  const grown = sizeProblem(definition, options.limits);
  if (grown) return { problems: [{ path: [], message: grown }] };
  problems.push(...checkDefinition(definition, options, { broken, whole: problems.length === 0 }));
  return problems.length === 0 ? { definition } : { problems };
}

/** The top-level keys that have no problem, so that the checker can still look at the nodes. */
function soundPart(raw: Json, problems: Problem[]): Omit<Definition, "nodes"> {
  const sound = Object.entries(isObject(raw) ? raw : {}).filter(
    ([key]) => !problems.some(({ path }) => path[0] === key),
  );
  const head = outlineSchema.partial().parse(Object.fromEntries(sound));
  const declared = Object.keys(isObject(raw) && isObject(raw.vars) ? raw.vars : {});
  return { name: "", vars: Object.fromEntries(declared.map((name) => [name, {}])), ...head };
}

function sizeProblem(source: unknown, limits: Limits): string | undefined {
  if (!isObject(source)) return "must be an object with a name and nodes";
  if (isDeeperThan(source, limits.nestingLevels)) return `is nested deeper than ${limits.nestingLevels} levels`;
  if (jsonBytes(source) > limits.definitionBytes) return `is larger than ${limits.definitionBytes} bytes`;
  const count = isObject(source.nodes) ? Object.keys(source.nodes).length : 0;
  return count > limits.definitionNodes ? `has ${count} nodes, and the limit is ${limits.definitionNodes}` : undefined;
}

function parseNode(value: Json): { value: Node } | { problems: Problem[] } {
  if (!isObject(value)) return { problems: [{ path: [], message: "must be an object with a type" }] };
  const type = asText(value.type ?? null);
  const schema = own(nodeSchemas, type);
  if (schema) return parseWith<Node>(schema, value);
  const types = Object.keys(nodeSchemas);
  let message = `cannot be "${type}".${suggest(type, types)}`;
  if (value.type === undefined) message = `is required: one of ${types.join(", ")}`;
  return { problems: [{ path: ["type"], message }] };
}

function withTexts(holder: Json, path: Path, options: ParseOptions, problems: Problem[]): Json {
  if (!isObject(holder)) return holder;
  for (const key of ["system", "prompt"]) {
    if (holder[key] !== undefined) holder[key] = textOf(holder[key], [...path, key], options, problems);
  }
  return holder;
}

/** A room's `rules` may be a `{ file }`, and so may each entry of a list of them. */
function readRoomRules(node: Json, path: Path, options: ParseOptions, problems: Problem[]): void {
  if (!isObject(node) || node.type !== "conversation" || !isObject(node.rooms)) return;
  for (const [name, room] of Object.entries(node.rooms)) {
    if (!isObject(room) || room.rules === undefined) continue;
    const place = [...path, "rooms", name, "rules"];
    room.rules = Array.isArray(room.rules)
      ? room.rules.map((rule, at) => textOf(rule, [...place, at], options, problems))
      : textOf(room.rules, place, options, problems);
  }
}

/** The text that a `{ file }` names. Any other value stays as it is. */
function textOf(value: Json, path: Path, { readText }: ParseOptions, problems: Problem[]): Json {
  if (!isObject(value) || typeof value.file !== "string" || Object.keys(value).length > 1) return value;
  try {
    if (!readText) throw new Error("there is no folder to read it from");
    return readText(value.file);
  } catch (error) {
    problems.push({ path, message: `cannot read "${value.file}": ${messageOf(error)}` });
    return value.file;
  }
}

/** A table's `rules: { file, sheet? }`, read in. */
function withRules(node: Json, { readText, readSheets }: ParseOptions): { value: Json } | { problems: Problem[] } {
  if (!isObject(node) || node.type !== "table" || !isObject(node.rules) || !isObject(node.inputs))
    return { value: node };
  const named = parseWith(rulesFile, node.rules);
  if ("problems" in named)
    return { problems: named.problems.map(({ path, message }) => ({ path: ["rules", ...path], message })) };
  const { file, sheet } = named.value;
  const inputs = Object.keys(node.inputs);
  try {
    if (/\.(xlsb?|ods|numbers)$/i.test(file)) throw new Error("save it as .xlsx or .csv");
    const isWorkbook = /\.xls[xm]$/i.test(file);
    if (sheet !== undefined && !isWorkbook) throw new Error("only an .xlsx file has sheets");
    if (isWorkbook && readSheets)
      return { value: { ...node, rules: rulesFromSheets(readSheets(file), inputs, sheet) } };
    if (isWorkbook || !readText) throw new Error("there is no folder to read it from");
    return { value: { ...node, rules: rulesFromCsv(readText(file), inputs) } };
  } catch (error) {
    return { problems: [{ path: ["rules"], message: `cannot read "${file}": ${messageOf(error)}` }] };
  }
}
