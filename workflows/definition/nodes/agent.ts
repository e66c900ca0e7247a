/** `agent`: a model does the work, with tools if it has any. */
import { z } from "zod";
import { isObject, jsonObjectSchema, jsonSchema } from "../../contract/json.ts";
import { LIBRARY_NAME } from "../../contract/learning.ts";
import { suggest } from "../../contract/text.ts";
import { checkForEach } from "../common/for-each.ts";
import {
  type Keys,
  type NodeChecker,
  type NodeFormat,
  type NodeFrom,
  pathSites,
  type Site,
} from "../common/node-format.ts";
import { checksOf, toolEntriesOf } from "../common/tools-and-checks.ts";
import { asTemplate, expressionsIn } from "../expressions/template.ts";

export function agentSchema({
  withOutput,
  fanOut,
  strings,
  count,
  route,
  toolEntry,
  checks,
  callTimeout,
  retry,
  modelParams,
  selfApproval,
}: Keys) {
  const library = z.string().regex(LIBRARY_NAME, "must start with a letter and hold at most 40 of A-Z, 0-9, _ and -");
  return z.strictObject({
    type: z.literal("agent"),
    ...withOutput,
    ...fanOut,
    prompt: z.string().min(1),
    system: z.string().optional(),
    model: z.string().optional(),
    params: modelParams,
    output: jsonObjectSchema.optional(),
    reads: strings.optional(),
    trusted: strings.optional(),
    attach: z.union([z.string(), strings], "must be an expression that gives a file, or a list of those").optional(),
    examples: z
      .strictObject({
        like: z.string().min(1),
        within: z.string().min(1).optional(),
        limit: z.int().min(0).max(20).optional(),
        skipModel: z
          .union([z.boolean(), z.number().min(0.5).max(1)], "must be true, or a score from 0.5 to 1")
          .optional(),
      })
      .optional(),
    retrieve: z
      .strictObject({
        from: z.union([library, z.array(library).min(1).max(10)]),
        query: z.string().min(1),
        limit: count.max(20).optional(),
        mustCite: z.boolean().optional(),
      })
      .optional(),
    tools: z.array(toolEntry).optional(),
    check: checks.optional(),
    minConfidence: z.number().min(0).max(1).optional(),
    fallback: jsonSchema.optional(),
    maxTurns: count.optional(),
    maxToolErrors: z.int().min(0).optional(),
    maxTokens: count.optional(),
    timeout: callTimeout,
    retry,
    selfApproval,
    next: route,
  });
}

type Agent = NodeFrom<typeof agentSchema>;

export const agent: NodeFormat<typeof agentSchema> = {
  schema: agentSchema,
  templates: ["prompt", "label", "timeout"],
  sites: (node) => [
    ...pathSites("reads", node.reads),
    ...pathSites("trusted", node.trusted),
    { path: ["attach"], form: "template", text: attachTemplates(node.attach) },
    { path: ["examples", "like"], form: "template", text: node.examples?.like },
    { path: ["examples", "within"], form: "template", text: node.examples?.within },
    { path: ["retrieve", "query"], form: "template", text: node.retrieve?.query },
    { path: ["fallback"], form: "template", text: node.fallback },
    ...checksOf(node).map(
      ({ that }, at): Site => ({ path: ["check", at], form: "condition", text: that, extra: ["output"] }),
    ),
    ...toolEntriesOf(node).flatMap(({ bind, when }, at): Site[] => [
      { path: ["tools", at, "bind"], form: "template", text: bind },
      { path: ["tools", at, "when"], form: "condition", text: when, extra: ["args"] },
    ]),
  ],
  routes: ({ next }) => [{ path: ["next"], route: next }],
  check(node, checker) {
    checker.jsonSchema(node.output, ["output"]);
    checker.fixedText(node.system, ["system"], "Cite values in a prompt");
    checkHistoryFields(node, checker);
    checkToolList(node, checker);
    checkFallback(node, checker);
    checkExamples(node, checker);
    for (const [at, entry] of toolEntriesOf(node).entries()) checker.toolEntry(entry, ["tools", at]);
    checker.model(node.model, ["model"]);
    checkForEach(node, checker);
  },
  outputSchema: ({ forEach, output }) => (forEach === undefined ? output : undefined),
  shows: ["prompt", "reads", "trusted", "label", "examples", "retrieve"],
  toolHolders: (node) => [node],
};

/** An entry of `attach` is a template, or a bare path. */
export function attachTemplates(attach: Agent["attach"] = []): string[] {
  return [attach].flat().map(asTemplate);
}

/** What its examples and passages are found by. */
export function searchTemplates({ examples, retrieve }: Partial<Agent>): string[] {
  return [examples?.like, examples?.within, retrieve?.query].filter((template) => template !== undefined);
}

/** Every expression that a model worker evaluates for this node. */
export function workerExpressions(node: Partial<Agent>): string[] {
  const entries = toolEntriesOf(node);
  return [
    ...expressionsIn([node.prompt ?? "", ...attachTemplates(node.attach), ...entries.map(({ bind }) => bind ?? {})]),
    ...expressionsIn(searchTemplates(node)),
    ...(node.reads ?? []),
    ...checksOf(node).map(({ that }) => that),
    ...entries.flatMap(({ when }) => when ?? []),
  ];
}

/** `preserve` and `compress` name fields of the output. */
function checkHistoryFields(node: Agent, { report }: NodeChecker): void {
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

function checkToolList(node: Agent, { report }: NodeChecker): void {
  const names = toolEntriesOf(node).map(({ name }) => name);
  for (const [at, name] of names.entries())
    if (names.indexOf(name) < at) report(["tools", at], `lists "${name}" a second time`);
  for (const [at, { confirm }] of toolEntriesOf(node).entries())
    if (confirm === "user") report(["tools", at, "confirm"], "can be user only in a room of a conversation");
}

/** Fixed text would make all cases alike, or put them all under one key. */
function checkExamples({ examples }: Agent, { report }: NodeChecker): void {
  for (const key of ["like", "within"] as const)
    if (examples?.[key]?.includes("{{") === false)
      report(
        ["examples", key],
        `must cite a value inside {{ }}, as in "{{ input.${key === "like" ? "text" : "customer"} }}"`,
      );
}

function checkFallback({ fallback, output }: Agent, { report, misfit }: NodeChecker): void {
  // What a template will give is not known yet.
  if (fallback === undefined || !output || JSON.stringify(fallback).includes("{{")) return;
  const problem = misfit(output, fallback);
  if (problem) report(["fallback"], `does not fit output: ${problem}`);
}
