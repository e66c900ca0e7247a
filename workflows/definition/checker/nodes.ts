import { isObject, type JsonObject, own } from "../../contract/json.ts";
import { type Path, type Problem, problemsText } from "../../contract/problems.ts";
import { likelySpelling, listed, suggest } from "../../contract/text.ts";
import { PATTERNS } from "../../patterns/patterns.ts";
import { DURATION_FORM, parseDuration, parseInstant } from "../common/duration.ts";
import { problemsAgainst, schemaFault } from "../json-schema.ts";
import { type ToolEntry, toolEntriesOf } from "../nodes/agent.ts";
import type { Definition, Node, NodeOf } from "../schema.ts";
import type { Surroundings } from "./check.ts";
import { checkConversation } from "./conversation.ts";
import { citesData } from "./expressions.ts";

/** The checks that a node type in another file can use. Paths are within the node. */
export interface NodeChecks {
  report: Report;
  schema(schema: JsonObject | undefined, path: Path): void;
  model(name: string | undefined, path: Path): void;
  tool(entry: ToolEntry, path: Path): void;
}

type Report = (path: Path, message: string) => void;

/** What must hold between the keys of one node, and between a node and the configuration. */
export function checkNodes(definition: Definition, surroundings: Surroundings): Problem[] {
  const problems: Problem[] = [];
  const top: Report = (path, message) => problems.push({ path, message });
  checkSchema(definition.input, ["input"], top);
  checkSystem(definition.system, top);
  const summarize = definition.context?.summarize;
  if (typeof summarize === "string") checkModel(summarize, ["context", "summarize"], surroundings, top);
  for (const [at, scope] of (definition.scopes ?? []).entries()) {
    if (surroundings.scopes?.includes(scope) === false)
      top(["scopes", at], `"${scope}" is not allowed by the configuration`);
  }
  for (const [name, { initial = null, merge }] of Object.entries(definition.vars ?? {})) {
    if (initial === null) continue;
    if (merge === "append" && !Array.isArray(initial)) top(["vars", name, "initial"], "must be a list, for append");
    if (merge === "sum" && typeof initial !== "number") top(["vars", name, "initial"], "must be a number, for sum");
  }
  for (const [id, node] of Object.entries(definition.nodes)) {
    checkNode(node, definition, surroundings, (path, message) => top(["nodes", id, ...path], message));
  }
  return problems;
}

function checkNode(node: Node, definition: Definition, surroundings: Surroundings, report: Report): void {
  if (node.type === "agent") {
    checkSchema(node.output, ["output"], report);
    checkSystem(node.system, report);
    checkFields(node, report);
    checkAgentKeys(node, report);
    for (const [at, entry] of toolEntriesOf(node).entries())
      checkTool(entry, ["tools", at], definition, surroundings, report);
    checkModel(node.model, ["model"], surroundings, report);
  }
  if (node.type === "call") checkCall(node, definition, surroundings, report);
  if (node.type === "agent" || node.type === "tool" || node.type === "call") checkFanOut(node, report);
  if (node.type === "tool") checkTool({ name: node.tool }, ["tool"], definition, surroundings, report);
  if (node.type === "human") checkHuman(node, report);
  if (node.type === "wait") checkWait(node, report);
  if (node.type === "conversation") {
    checkConversation(node, {
      report,
      schema: (schema, path) => checkSchema(schema, path, report),
      model: (name, path) => checkModel(name, path, surroundings, report),
      tool: (entry, path) => checkTool(entry, path, definition, surroundings, report),
    });
  }
  if (node.type === "human" || node.type === "wait" || node.type === "conversation") {
    if (node.timeout && !node.onTimeout) report(["timeout"], "needs onTimeout, to say where work goes then");
    if (node.onTimeout && !node.timeout) report(["onTimeout"], "needs a timeout");
  }
  if (node.type === "end" && node.error !== undefined && node.result !== undefined) {
    report(["result"], "cannot go with error: a failed instance has no result");
  }
}

function checkModel(model: string | undefined, path: Path, { models }: Surroundings, report: Report): void {
  if (model !== undefined && model !== "default" && models?.includes(model) === false)
    report(path, `names "${model}", which is not a configured model.${suggest(model, models)}`);
}

function callable(definition: Definition, { processes }: Surroundings): string[] {
  return [definition.name, ...(processes?.() ?? []), ...Object.keys(PATTERNS)];
}

function checkCall(node: NodeOf<"call">, definition: Definition, surroundings: Surroundings, report: Report): void {
  const [name, known] = [node.process.replace(/@.*/, ""), callable(definition, surroundings)];
  if (surroundings.processes && !known.includes(name))
    report(["process"], `names "${name}", which is not a known process.${suggest(name, known)}`);
}

function checkFanOut(node: NodeOf<"agent" | "tool" | "call">, report: Report): void {
  for (const key of ["concurrency", "batch", "key", "onItemError"] as const) {
    if (node[key] !== undefined && node.forEach === undefined) report([key], "goes with forEach");
  }
  if (node.type !== "call" && node.label !== undefined && node.forEach === undefined)
    report(["label"], "goes with forEach");
  if (node.blocked && node.onItemError !== "collect") report(["blocked"], "goes with onItemError: collect");
}

function checkTool(
  { name, bind = {} }: ToolEntry,
  path: Path,
  definition: Definition,
  surroundings: Surroundings,
  report: Report,
): void {
  const { tools, servers = [] } = surroundings;
  if (!tools) return;
  const tool = own(tools, name) ?? own(tools, servers.find((server) => name.startsWith(`${server}_`)) ?? "");
  if (!tool && path[0] !== "tool" && ["recall", ...callable(definition, surroundings)].includes(name)) return;
  if (!tool) {
    report(path, `names "${name}", which is not a configured tool.${suggest(name, Object.keys(tools))}`);
    return;
  }
  if (path[0] === "tool" && own(tools, name)?.isPack) report(path, `names the pack "${name}", and must name one tool`);
  const lacking = tool.scopes.filter((scope) => !definition.scopes?.includes(scope));
  if (lacking.length > 0) report(path, `"${name}" needs ${listed(lacking)} in the definition's scopes`);
  // A misspelt key would leave the real argument to the model.
  for (const key of Object.keys(bind)) {
    const likely = tool.parameters?.includes(key) === false && likelySpelling(key, tool.parameters);
    if (likely) report([...path, "bind", key], `is not an argument of "${name}". Did you mean "${likely}"?`);
  }
}

function checkAgentKeys(node: NodeOf<"agent">, report: Report): void {
  const names = toolEntriesOf(node).map(({ name }) => name);
  for (const [at, name] of names.entries())
    if (names.indexOf(name) < at) report(["tools", at], `lists "${name}" a second time`);
  for (const [at, { confirm }] of toolEntriesOf(node).entries())
    if (confirm === "user") report(["tools", at, "confirm"], "can be user only in a room of a conversation");
  const { fallback, output } = node;
  if (fallback === undefined || !output || JSON.stringify(fallback).includes("{{") || schemaFault(output)) return;
  const problems = problemsAgainst(output, fallback);
  if (problems.length > 0) report(["fallback"], `does not fit output: ${problemsText(problems, "it")}`);
}

function checkSchema(schema: JsonObject | undefined, path: Path, report: Report): void {
  const fault = schema && schemaFault(schema);
  if (fault) report(path, `is not valid JSON Schema: ${fault}`);
}

function checkSystem(system: string | undefined, report: Report): void {
  if (system && citesData(system)) {
    report(["system"], "is fixed text, so that no data reaches the system role. Cite values in a prompt");
  }
}

function checkFields(node: NodeOf<"agent">, report: Report): void {
  const properties = node.output ? node.output.properties : {};
  if (!isObject(properties) || node.forEach !== undefined) return;
  for (const key of ["preserve", "compress"] as const) {
    for (const [at, field] of (node[key] ?? []).entries()) {
      const [first = ""] = field.split(".");
      if (first === "output" || Object.hasOwn(properties, first)) continue;
      const hint = node.output
        ? suggest(first, Object.keys(properties))
        : ' The output is text: name all of it as "output".';
      report([key, at], `"${field}" is not a field of the output.${hint}`);
    }
  }
}

function checkHuman(node: NodeOf<"human">, report: Report): void {
  checkSchema(node.form, ["form"], report);
  for (const [name, route] of Object.entries(node.decisions)) {
    if (typeof route === "object" && "form" in route) checkSchema(route.form, ["decisions", name, "form"], report);
  }
  const assignees = [node.assignees].flat();
  if (assignees.length === 0) report(["assignees"], "must name somebody");
  if ((node.rule ?? "any") !== "any" && assignees.includes("anyone")) {
    report(["assignees"], 'cannot hold "anyone" in a vote, whose voters are fixed when it opens');
  }
  const named = assignees.every((one) => !one.startsWith("role:") && !one.includes("{{"));
  if (typeof node.rule === "object" && named && new Set(assignees).size < node.rule.quorum) {
    report(["rule", "quorum"], `is ${node.rule.quorum}, but there are only ${new Set(assignees).size} assignees`);
  }
}

function checkWait(node: NodeOf<"wait">, report: Report): void {
  if ([node.for, node.until, node.message].filter((key) => key !== undefined).length !== 1) {
    report([], "needs exactly one of for, until and message");
  }
  if (node.match !== undefined && node.message === undefined) report(["match"], "goes with message");
  if (node.for?.includes("{{") === false && parseDuration(node.for) === undefined)
    report(["for"], `must be ${DURATION_FORM}`);
  if (node.until?.includes("{{") === false && parseInstant(node.until) === undefined) {
    report(["until"], 'must be a time such as "2030-01-31T09:00:00Z", or an expression inside {{ }}');
  }
}
