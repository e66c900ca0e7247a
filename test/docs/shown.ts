/** What is wrong with a block of the manual. CONTRIBUTING.md says how a block's kind is told. */
import { runInNewContext } from "node:vm";
import { Ajv } from "ajv";
import ts from "typescript";
import { suiteSchema } from "../../client/testing/scenarios/schema.ts";
import published from "../../schema/definition.json" with { type: "json" };
import { isObject } from "../../workflows/contract/json.ts";
import { DEFAULT_LIMITS } from "../../workflows/contract/limits.ts";
import { parseWith, pathText } from "../../workflows/contract/problems.ts";
import { parseDefinition } from "../../workflows/definition/checker/parse.ts";
import { readDocument } from "../../workflows/definition/document.ts";
import { nodeSchemas, outlineSchema } from "../../workflows/definition/schema.ts";

/** What a fragment cannot help: the rest of its definition is not there. */
const LEFT_OUT = /which is not a node|which is neither declared nor set/;

const fitsPublished = new Ajv({ strict: false }).compile(published);

function linesOf({ problems = [] }) {
  return problems.map(({ path, message }) => `${pathText(path)} ${message}`);
}

function checked(definition) {
  return linesOf(parseDefinition(definition, { limits: DEFAULT_LIMITS, readText: () => "Text from a file." }));
}

function wholeFaults(definition) {
  const faults = checked(definition);
  return faults.length > 0 || fitsPublished(definition) ? faults : ["does not fit schema/definition.json"];
}

/** A start that is no node holds back the checks of the flow, which need the whole. */
function fragmentFaults(part) {
  const definition = { name: "shown", nodes: { done: { type: "end" } }, ...part, start: "elsewhere" };
  return checked(definition).filter((fault) => !LEFT_OUT.test(fault));
}

const REQUIRED = {
  agent: { prompt: "Go.", next: "done" },
  tool: { tool: "any", next: "done" },
  call: { process: "shown", next: "done" },
  human: { assignees: "anyone", decisions: { approve: "done" } },
  conversation: { rooms: { any: { purpose: "Anything", topic: "Anything" } } },
  split: { branches: { one: "done" }, join: "done" },
  join: { next: "done" },
  wait: { next: "done" },
};

/** Keys of a node are sound if they are so on some type of node. */
function keyFaults(keys) {
  const types = Object.keys(nodeSchemas).filter((type) =>
    Object.keys(keys).every((key) => key in nodeSchemas[type].shape),
  );
  const faults = types.map((type) => fragmentFaults({ nodes: { shown: { type, ...REQUIRED[type], ...keys } } }));
  return faults.toSorted((a, b) => a.length - b.length)[0];
}

function valueFaults(value) {
  if (!isObject(value)) return undefined;
  if ("scenarios" in value) return linesOf(parseWith(suiteSchema, value));
  if ("name" in value && ("nodes" in value || "extends" in value)) return wholeFaults(value);
  if (Object.keys(value).every((key) => key in outlineSchema.shape)) return fragmentFaults(value);
  return (
    keyFaults(value) ?? (Object.values(value).some((node) => node?.type) ? fragmentFaults({ nodes: value }) : undefined)
  );
}

function yamlFaults(text) {
  const { value, findings } = readDocument("", text);
  if (findings.length > 0) return findings.map(({ line, message }) => `line ${line}: ${message}`);
  return (
    valueFaults(value) ?? ['is no part of a definition or a scenario file. If that is meant, write "```yaml other"']
  );
}

function definedIn(text) {
  const literals = [];
  const search = (node) => {
    if (ts.isCallExpression(node) && node.expression.getText() === "defineProcess") literals.push(node.arguments[0]);
    ts.forEachChild(node, search);
  };
  search(ts.createSourceFile("shown.ts", text, ts.ScriptTarget.Latest, true));
  return literals.map((literal) => runInNewContext(`(${literal.getText()})`));
}

export function faultsOf({ language, mark, text }) {
  if (mark === "other") return [];
  if (/^ya?ml$/.test(language)) return text.split(/^---.*$/m).flatMap(yamlFaults);
  if (language === "json") return /"(nodes|extends)"\s*:/.test(text) ? yamlFaults(text) : [];
  return /^(ts|js|typescript|javascript)$/.test(language) ? definedIn(text).flatMap(wholeFaults) : [];
}
