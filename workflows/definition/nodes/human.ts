/** `human`: waits for people to decide. */

import { z } from "zod";
import { type JsonObject, jsonObjectSchema, jsonSchema } from "../../contract/json.ts";
import { listed, suggest } from "../../contract/text.ts";
import {
  checkTimeout,
  type Keys,
  type NodeChecker,
  type NodeFormat,
  type NodeFrom,
  optionalRoute,
  pathSites,
} from "../common/node-format.ts";

export function humanSchema({
  withOutput,
  name,
  people,
  strings,
  count,
  condition,
  deadline,
  waitingTime,
  decision,
  route,
  timeout,
  selfApproval,
}: Keys) {
  return z.strictObject({
    type: z.literal("human"),
    ...withOutput,
    assignees: people,
    exclude: people.optional(),
    selfApproval,
    cc: people.optional(),
    show: strings.optional(),
    conversation: name.optional(),
    form: jsonObjectSchema.optional(),
    defaults: jsonSchema.optional(),
    decisions: z.record(name, decision).refine((all) => Object.keys(all).length > 0, "must name a decision"),
    rule: z
      .union(
        [z.string().pipe(z.enum(["any", "all", "sequence"])), z.strictObject({ quorum: count })],
        "must be any, all, sequence or { quorum }",
      )
      .optional(),
    passes: strings.min(1).optional(),
    reviews: z.string().min(1).optional(),
    autonomy: z
      .strictObject({
        maxError: z.number().gt(0).max(0.5, "is a share, and must be at most 0.5. Write 0.05 for 5%"),
        audit: z.number().min(0.01).max(1, "is a share, and must be at most 1. Write 0.1 for 10%").optional(),
        when: condition.optional(),
      })
      .optional(),
    remind: z.strictObject({ after: deadline, every: waitingTime.optional() }).optional(),
    escalate: z.strictObject({ after: deadline, to: people }).optional(),
    timeout,
    onTimeout: route.optional(),
  });
}

type Human = NodeFrom<typeof humanSchema>;

export const human: NodeFormat<typeof humanSchema> = {
  schema: humanSchema,
  templates: ["assignees", "exclude", "cc", "defaults", "timeout", "remind"],
  sites: ({ show, escalate, autonomy }) => [
    { path: ["autonomy", "when"], form: "condition", text: autonomy?.when },
    ...pathSites("show", show),
    { path: ["escalate", "after"], form: "template", text: escalate?.after },
    { path: ["escalate", "to"], form: "template", text: escalate?.to },
  ],
  routes: ({ decisions, onTimeout }) => [
    ...Object.entries(decisions).map(([name, route]) => ({ path: ["decisions", name], route })),
    ...optionalRoute(["onTimeout"], onTimeout),
  ],
  shows: ["show", "defaults"],
  asksPerson: true,
  outputSchema: replySchema,
  check(node, checker) {
    checker.jsonSchema(node.form, ["form"]);
    for (const [name, route] of Object.entries(node.decisions))
      checker.jsonSchema(formOf(route), ["decisions", name, "form"]);
    if (node.conversation !== undefined) checker.nodeOfType("conversation", node.conversation, ["conversation"]);
    checkAssignees(node, checker);
    checkPasses(node, checker);
    checkTimeout(node, checker);
  },
};

/** The form of one decision alone. */
export function formOf(route: Human["decisions"][string] | undefined): JsonObject | undefined {
  return typeof route === "object" && "form" in route ? route.form : undefined;
}

/** So that the checker finds `nodes.claim.amount`, which would show null and let the decision stand for any amount. */
function replySchema({ form, decisions }: Human): JsonObject {
  const forms = [form, ...Object.values(decisions).map(formOf)].filter((one) => one !== undefined);
  const data = forms.length > 1 ? {} : (forms[0] ?? {});
  const decision = { enum: Object.keys(decisions) };
  const properties = { decision, by: {}, comment: {}, data, for: {}, votes: {}, corrected: {} };
  return { properties, additionalProperties: false };
}

function checkAssignees(node: Human, { report }: NodeChecker): void {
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

function checkPasses({ passes, rule = "any", decisions }: Human, { report, unguardedDecisions }: NodeChecker): void {
  const names = Object.keys(decisions);
  if (rule === "any") {
    if (passes) report(["passes"], "goes with a vote: rule must be all, sequence or { quorum }");
    return;
  }
  for (const [at, name] of (passes ?? []).entries())
    if (!names.includes(name)) report(["passes", at], `"${name}" is not a decision.${suggest(name, names)}`);
  const unguarded = passes ? [] : unguardedDecisions(decisions);
  if (unguarded.length === 0) return;
  report(
    ["decisions"],
    `only the first, "${names[0]}", needs the votes, so one voter could cause a write with ${listed(unguarded)}. List in passes every decision that needs the votes`,
  );
}
