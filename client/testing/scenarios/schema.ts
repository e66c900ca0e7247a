import { z } from "zod";
import { COMMAND_NAMES, type CommandName } from "../../../workflows/contract/commands.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { CLOSED_STATUSES, OPEN_STATUSES } from "../../../workflows/contract/instance.ts";
import { type Json, jsonObjectSchema, jsonSchema } from "../../../workflows/contract/json.ts";
import { type Problem, parseWith } from "../../../workflows/contract/problems.ts";
import { suggest } from "../../../workflows/contract/text.ts";
import { namesCalledBy } from "../../../workflows/definition/access.ts";
import { findingText, readDocument } from "../../../workflows/definition/document.ts";
import { toolHoldersOf } from "../../../workflows/definition/lookup.ts";
import type { Definition, Node } from "../../../workflows/definition/schema.ts";
import { DURATION_FORM, parseDuration } from "../../../workflows/definition/time/duration.ts";
import { parseInstant } from "../../../workflows/definition/time/instant.ts";
import { PATTERNS } from "../../../workflows/patterns/patterns.ts";
import { knowledgeSeedSchema } from "../simulator/memory-knowledge.ts";

/** By node: one value, or a list of them to give in turn. A value that is itself a list goes inside another. */
const script = z.record(
  z.string(),
  jsonSchema.transform((value): Json[] => (Array.isArray(value) ? value : [value])),
);

const commands = Object.fromEntries(COMMAND_NAMES.map((name) => [name, jsonObjectSchema.optional()])) as Record<
  CommandName,
  z.ZodOptional<typeof jsonObjectSchema>
>;

const stepSchema = z
  .strictObject({
    ...commands,
    wait: z
      .string()
      .refine((text) => parseDuration(text), `must be ${DURATION_FORM}`)
      .optional(),
    cancel: z.literal(true).optional(),
    refused: z.string().optional(),
    /** Text that the reply to a `message` must hold. */
    reply: z.string().min(1).optional(),
  })
  .refine(
    ({ refused, reply, ...actions }) => Object.keys(actions).length === 1,
    "must be exactly one command, wait or cancel",
  )
  .refine(({ reply, message }) => reply === undefined || message, "can expect a reply only to a message");
export type Step = z.infer<typeof stepSchema>;

const setting = {
  input: jsonSchema.optional(),
  actor: z.string().optional(),
  startAt: z
    .string()
    .refine((text) => parseInstant(text) !== undefined, "must be an ISO 8601 time")
    .optional(),
  answers: script.optional(),
  results: script.optional(),
  knowledge: z.array(knowledgeSeedSchema).optional(),
  reviewed: z.record(z.string(), z.array(z.strictObject({ like: z.string().min(1), answer: jsonSchema }))).optional(),
  libraries: z.record(z.string(), z.record(z.string(), z.string())).optional(),
  unattended: z.array(z.string()).optional(),
};

const scenarioSchema = z.strictObject({
  name: z.string().min(1),
  ...setting,
  steps: z.array(stepSchema).optional(),
  expect: z.strictObject({
    status: z.enum([...OPEN_STATUSES, ...CLOSED_STATUSES]).optional(),
    path: z.array(z.string()).optional(),
    result: jsonSchema.optional(),
    error: z.string().optional(),
    warnings: z.array(z.string()).optional(),
    tasks: z.array(z.string()).optional(),
    vars: jsonObjectSchema.optional(),
    key: z.union([z.string(), z.number().transform(String)], "must be text or a number").optional(),
    title: z.string().optional(),
    index: jsonObjectSchema.optional(),
    modelCalls: z.int().min(0).optional(),
  }),
});
export type Scenario = z.infer<typeof scenarioSchema>;

export const suiteSchema = z.strictObject({
  suite: z.string().optional(),
  process: z.string(),
  ...setting,
  scenarios: z.array(scenarioSchema).min(1),
});

export interface Suite {
  name: string;
  file: string;
  definition: Definition;
  /** The processes that it may call. */
  definitions: readonly Definition[];
  /** Each with the suite's own settings filled in. */
  scenarios: Scenario[];
}

/** Throws `INVALID_INPUT` with every finding, each with its line. */
export function parseSuite(file: string, text: string, definitions: readonly Definition[]): Suite {
  const document = readDocument(file, text);
  const refusal = (findings: typeof document.findings): StepwellError =>
    new StepwellError("INVALID_INPUT", findings.map(findingText).join("\n"));
  if (document.findings.length > 0) throw refusal(document.findings);
  const parsed = parseWith(suiteSchema, document.value);
  if ("problems" in parsed) throw refusal(parsed.problems.map(document.locate));

  const { suite, process, scenarios, ...shared } = parsed.value;
  const definition = definitions.find(({ name }) => name === process);
  const unknown = {
    path: ["process"],
    message: `"${process}" is not in the configuration.${suggest(
      process,
      definitions.map(({ name }) => name),
    )}`,
  };
  const problems = definition
    ? [shared, ...scenarios].flatMap((one, at) =>
        unknownNodes(one, at === 0 ? [] : ["scenarios", at - 1], definition, definitions),
      )
    : [unknown];
  if (!definition || problems.length > 0) throw refusal(problems.map(document.locate));
  return {
    name: suite ?? process,
    file,
    definition,
    definitions,
    scenarios: scenarios.map((own) => ({
      ...shared,
      ...own,
      answers: { ...shared.answers, ...own.answers },
      results: { ...shared.results, ...own.results },
    })),
  };
}

function unknownNodes(
  { answers = {}, results = {}, reviewed = {}, unattended = [], expect }: Partial<Scenario>,
  path: Problem["path"],
  definition: Definition,
  definitions: readonly Definition[],
): Problem[] {
  const own = Object.entries(definition.nodes);
  const mayCall = namesCalledBy(definition).length > 0;
  // A child's node goes by its id, or by `process/node`.
  const ofChildren = (mayCall ? [...definitions, ...Object.values(PATTERNS)] : []).flatMap(({ name, nodes }) =>
    Object.entries(nodes).flatMap(([id, node]): [string, Node][] => [
      [id, node],
      [`${name}/${id}`, node],
    ]),
  );
  const all = [...own, ...ofChildren];
  const check = (id: string, where: Problem["path"], what: string, nodes: [string, Node][]): Problem[] => {
    const known = [...new Set(nodes.map(([name]) => name))];
    return known.includes(id)
      ? []
      : [{ path: [...path, ...where], message: `"${id}" is not ${what}.${suggest(id, known)}` }];
  };
  const asking = all.filter(
    ([, { type, learn }]) => ["agent", "join", "conversation"].includes(type) || learn === "auto",
  );
  // Where a model has tools, a key may also be the name of one.
  const hasTools = all.some(([, node]) => toolHoldersOf(node).some(({ tools }) => tools));
  const calling = all.filter(([, { type }]) => type === "tool");
  const autonomous = all.filter(([, node]) => node.type === "human" && node.autonomy);
  return [
    ...Object.keys(reviewed).flatMap((id) => check(id, ["reviewed", id], "a node of type agent", asking)),
    ...unattended.flatMap((id, at) => check(id, ["unattended", at], "a node with autonomy", autonomous)),
    ...Object.keys(answers).flatMap((id) => check(id, ["answers", id], "a node of type agent", asking)),
    ...Object.keys(hasTools ? {} : results).flatMap((id) => check(id, ["results", id], "a node of type tool", calling)),
    ...(expect?.path ?? []).flatMap((id, at) => check(id, ["expect", "path", at], "a node", own)),
  ];
}
