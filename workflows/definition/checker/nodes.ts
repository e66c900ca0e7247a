import { isObject, own } from "../../contract/json.ts";
import { type Path, type Problem, problemsText } from "../../contract/problems.ts";
import { likelySpelling, listed, suggest } from "../../contract/text.ts";
import { PATTERNS } from "../../patterns/patterns.ts";
import { type ToolEntry, wording } from "../common/keys.ts";
import type { NodeChecker, Report } from "../common/node-format.ts";
import { onwardFrom, successorsOf } from "../graph.ts";
import { problemsAgainst, schemaFault } from "../json-schema.ts";
import { formatOf } from "../lookup.ts";
import type { Definition } from "../schema.ts";
import { mayWrite, unguardedDecisions } from "../writes.ts";
import type { Surroundings } from "./check.ts";
import { citesData, namesAt, shapeOfTemplate } from "./expressions.ts";
import { checkHandlerKeys } from "./handlers.ts";

/** What must hold between the keys of one node, and between a node and the configuration. */
export function checkNodes(definition: Definition, surroundings: Surroundings): Problem[] {
  const problems: Problem[] = [];
  const top: Report = (path, message) => problems.push({ path, message });
  const checker = checkerFor(definition, surroundings, top, "");
  checker.jsonSchema(definition.input, ["input"]);
  checker.fixedText(definition.system, ["system"], "Cite values in a prompt");
  const summarize = definition.context?.summarize;
  if (typeof summarize === "string") checker.model(summarize, ["context", "summarize"]);
  checkHandlerKeys(definition, checker);
  const { calendar = "default" } = definition;
  if (calendar !== "default" && surroundings.calendars?.includes(calendar) === false)
    top(
      ["calendar"],
      `names "${calendar}", which is not a configured calendar.${suggest(calendar, surroundings.calendars)}`,
    );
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
    const report: Report = (path, message) => top(["nodes", id, ...path], message);
    formatOf(node).check?.(node, checkerFor(definition, surroundings, report, id));
  }
  return problems;
}

function checkerFor(definition: Definition, surroundings: Surroundings, report: Report, id: string): NodeChecker {
  const { models, processes, tools, servers = [] } = surroundings;
  const callable = (): string[] => [definition.name, ...(processes?.() ?? []), ...Object.keys(PATTERNS)];
  const toolNamed = (name: string) =>
    own(tools, name) ?? own(tools, servers.find((server) => name.startsWith(`${server}_`)) ?? "");

  const isWrite = (tool: string): boolean => !surroundings.onlyReads?.(tool);

  function checkTool({ name, bind = {} }: ToolEntry, path: Path): void {
    if (!tools) return;
    const tool = toolNamed(name);
    if (!tool) {
      report(path, `names "${name}", which is not a configured tool.${suggest(name, Object.keys(tools))}`);
      return;
    }
    const lacking = tool.scopes.filter((scope) => !definition.scopes?.includes(scope));
    if (lacking.length > 0) report(path, `"${name}" needs ${listed(lacking)} in the definition's scopes`);
    // A misspelt key would leave the real argument to the model.
    for (const key of Object.keys(bind)) {
      const likely = tool.parameters?.includes(key) === false && likelySpelling(key, tool.parameters);
      if (likely) report([...path, "bind", key], `is not an argument of "${name}". Did you mean "${likely}"?`);
    }
  }

  return {
    report,
    schemaOf: (template) => shapeOfTemplate(template, namesAt(definition, id)).schema,
    jsonSchema(schema, path) {
      const fault = schema && schemaFault(schema);
      if (fault) report(path, `is not valid JSON Schema: ${fault}`);
    },
    model(name, path) {
      if (name !== undefined && name !== "default" && models?.includes(name) === false)
        report(path, `names "${name}", which is not a configured model.${suggest(name, models)}`);
    },
    nodeOfType(type, id, path) {
      const known = Object.keys(definition.nodes).filter((one) => definition.nodes[one]?.type === type);
      if (!known.includes(id)) report(path, `names "${id}", which is not a ${type} node.${suggest(id, known)}`);
    },
    process(name, path) {
      const known = callable();
      if (processes && !known.includes(name))
        report(path, `names "${name}", which is not a known process.${suggest(name, known)}`);
    },
    tool(name, path) {
      if (own(tools, name)?.isPack) report(path, `names the pack "${name}", and must name one tool`);
      checkTool({ name }, path);
    },
    toolArguments(name, args = {}, path) {
      const { parameters = [], required } = own(tools, name) ?? {};
      // One expression may give all of them.
      if (!required || !isObject(args)) return;
      for (const key of Object.keys(args).filter((one) => !parameters.includes(one)))
        report([...path, key], `is not an argument of "${name}".${suggest(key, parameters)}`);
      const lacking = required.filter((key) => !Object.hasOwn(args, key));
      if (lacking.length > 0) report(path, `lacks ${listed(lacking)}, which "${name}" requires`);
    },
    toolEntry(entry, path) {
      if (!tools) return;
      if (toolNamed(entry.name) || !["recall", ...callable()].includes(entry.name)) checkTool(entry, path);
    },
    wording(value, path) {
      if (value !== undefined && !wording.safeParse(value).success) report(path, "must be text, or { en, zh }");
    },
    fixedText(text, path, instead) {
      if (text && citesData(text)) report(path, `is fixed text, so that no data reaches the system role. ${instead}`);
    },
    writeAfter: () =>
      [...onwardFrom(definition, successorsOf(definition, id))].find((next) => mayWrite(definition, next, isWrite)),
    unguardedDecisions: (decisions) => unguardedDecisions(definition, id, decisions, isWrite),
    misfit(schema, value) {
      const problems = schemaFault(schema) ? [] : problemsAgainst(schema, value);
      return problems.length > 0 ? problemsText(problems, "it") : undefined;
    },
  };
}
