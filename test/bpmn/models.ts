/** Small BPMN models written inline, and what an author does with an import. */
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";
import { importBpmn } from "../../client/authoring/bpmn/import.ts";
import { simulate } from "../../client/testing/simulator/simulate.ts";
import { DEFAULT_LIMITS } from "../../workflows/contract/limits.ts";
import { parseDefinition } from "../../workflows/definition/checker/parse.ts";
import { isBlank } from "../../workflows/definition/common/blank.ts";

export const EXAMPLE = "examples/bpmn/expenses.bpmn";
export const example = readFileSync(EXAMPLE, "utf8");

const TAGS = {
  start: "startEvent",
  end: "endEvent",
  xor: "exclusiveGateway",
  and: "parallelGateway",
  or: "inclusiveGateway",
};

/** `nodes({ task: "a b" })`: elements that are named as their ids. */
export function nodes(kinds) {
  const tags = Object.entries(kinds).flatMap(([kind, ids]) =>
    ids.split(" ").map((id) => `<${TAGS[kind] ?? kind} id="${id}" name="${id}"/>`),
  );
  return tags.join("\n");
}

let flowCount = 0;

/** `flows("a>b>c b>d")`. */
export function flows(chains) {
  const pairs = chains.split(" ").flatMap((chain) => chain.split(">").map((to, at, ids) => [ids[at - 1], to]));
  const tagOf = ([from, to]) => `<sequenceFlow id="flow${++flowCount}" sourceRef="${from}" targetRef="${to}"/>`;
  return pairs
    .filter(([from]) => from)
    .map(tagOf)
    .join("\n");
}

export function flowIf(id, from, to, condition) {
  const expression = `<conditionExpression>${condition}</conditionExpression>`;
  return `<sequenceFlow id="${id}" sourceRef="${from}" targetRef="${to}">${expression}</sequenceFlow>`;
}

export const MESSAGE = "<messageEventDefinition/>";
export const timer = (span) => `<timerEventDefinition><timeDuration>${span}</timeDuration></timerEventDefinition>`;
export const event = (tag, id, inside, more = "") => `<${tag} id="${id}" name="${id}" ${more}>${inside}</${tag}>`;
export const boundary = (id, host, trigger, more = "") =>
  event("boundaryEvent", id, trigger, `attachedToRef="${host}" ${more}`);

export function model(parts, roots = "") {
  return `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:c="http://camunda.org/schema/1.0/bpmn"
    xmlns:f="http://flowable.org/bpmn" xmlns:z="http://camunda.org/schema/zeebe/1.0"><process id="main" name="main">${parts.join("\n")}</process>${roots}</definitions>`;
}

export function imported(file, options = { assignees: "anyone" }) {
  return importBpmn(typeof file === "string" ? Buffer.from(file) : file, { fileName: "model.bpmn", ...options });
}

const STAND_INS = {
  tool: "work",
  assignees: "ann",
  when: "false",
  for: "1h",
  timeout: "1h",
  after: "1h",
  match: "true",
  until: "2031-01-01",
  forEach: [1, 2],
  message: "news",
  from: "anyone",
  process: "elsewhere",
};

/** The definitions with each blank filled in: by `fill(blank, key)`, or else with a stand-in. */
export function filledIn({ definitions }, fill = () => undefined) {
  const within = (value, key) => {
    if (typeof value === "string") return isBlank(value) ? (fill(value, key) ?? STAND_INS[key] ?? value) : value;
    if (Array.isArray(value)) return value.map((item) => within(item, key));
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, within(inner, name)]));
  };
  return definitions.map(({ yaml }) => within(parse(yaml)));
}

export const STRUCTURE =
  /no split names|leads from|cannot be reached|no way to an end|can never fire|cannot be the start/;

export function problemsOf(definitions) {
  return definitions
    .flatMap((definition) => parseDefinition(definition, { limits: DEFAULT_LIMITS }).problems ?? [])
    .map(({ path, message }) => `${path.join(".")} ${message}`);
}

/** The definitions as they are written, which must have no blank and no other finding. */
export function asImported({ definitions }) {
  const parsed = definitions.map(({ yaml }) => parse(yaml));
  expect(problemsOf(parsed), definitions[0].yaml).toEqual([]);
  return parsed;
}

export function start([main, ...processes], options = {}) {
  const elsewhere = { name: "elsewhere", nodes: { done: { type: "end" } } };
  const tools = [{ name: "work", risk: "read", run: () => "done" }];
  return simulate(main, { processes: [...processes, elsewhere], tools, ...options });
}

export function openTasks(instance) {
  return instance
    .status()
    .tasks.map(({ node }) => node)
    .sort();
}

/** Each id must be in the list, or else carried over, and then a node's id is in a comment of the file that it went to. */
export function expectAccounted(ids, { definitions, carried, listed }) {
  const wordsOf = new Map(definitions.map(({ name, yaml }) => [name, new Set(yaml.split(/:?\s+/))]));
  const isWritten = ({ id, type, definition }) =>
    ["sequenceFlow", "textAnnotation"].includes(type) || wordsOf.get(definition).has(id);
  const accounted = [...carried.filter(isWritten), ...listed.filter(({ inPart }) => !inPart)].map(({ id }) => id);
  const meant = new Set(ids);
  expect(accounted.filter((id) => meant.has(id)).sort()).toEqual([...ids].sort());
}
