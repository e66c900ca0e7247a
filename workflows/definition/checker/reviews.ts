/** What must hold between an agent, the node that reviews it, and the nodes between them. */
import { own } from "../../contract/json.ts";
import type { Problem } from "../../contract/problems.ts";
import { listed, suggest } from "../../contract/text.ts";
import type { Report } from "../common/node-format.ts";
import { citedIn } from "../expressions/template.ts";
import { onwardFrom, successorsOf } from "../graph.ts";
import { formOf } from "../nodes/human.ts";
import { fieldsOf, requiredOf, reviewerOf, setFromOutput } from "../reviews.ts";
import { edgesOf } from "../routes.ts";
import type { Definition, NodeOf } from "../schema.ts";

type Human = NodeOf<"human">;

export function checkReviews(definition: Definition): Problem[] {
  const problems: Problem[] = [];
  for (const [id, node] of Object.entries(definition.nodes)) {
    const report: Report = (path, message) => problems.push({ path: ["nodes", id, ...path], message });
    if (node.type === "agent" && node.examples && !reviewerOf(definition, id))
      report(["examples"], `come from reviewed cases, so a human node must say reviews: ${id}`);
    if (node.type !== "human") continue;
    if (node.autonomy) checkAutonomy(node, report);
    if (node.reviews !== undefined) checkReviewed(definition, id, node, node.reviews, report);
  }
  return problems;
}

function checkAutonomy({ reviews, rule = "any", decisions, form }: Human, report: Report): void {
  if (reviews === undefined) report(["autonomy"], "needs reviews, to name the agent whose answers earn it");
  if (rule !== "any") report(["autonomy"], "cannot go with a vote, which is there so that nobody decides alone");
  const [[name, first] = ["", []]] = Object.entries(decisions);
  if (requiredOf(formOf(first) ?? form).length > 0)
    report(["decisions", name], "is taken without a person under autonomy, so it cannot require a form");
}

function checkReviewed(definition: Definition, id: string, review: Human, reviewed: string, report: Report): void {
  const agent = own(definition.nodes, reviewed);
  const first = reviewerOf(definition, reviewed)?.id;
  const after = onwardFrom(definition, successorsOf(definition, reviewed), (one) => one === id || one === reviewed);
  if (!agent) report(["reviews"], `"${reviewed}" is not a node.${suggest(reviewed, Object.keys(definition.nodes))}`);
  else if (agent.type !== "agent") report(["reviews"], `must name an agent, and "${reviewed}" is a ${agent.type}`);
  else if (agent.forEach !== undefined)
    report(["reviews"], `names "${reviewed}", which has forEach. Call a process for each item, and review it there`);
  else if (first !== id) report(["reviews"], `names "${reviewed}", which "${first}" reviews already`);
  else if (!after.has(id)) report(["reviews"], `names "${reviewed}", which cannot have run before "${id}"`);
  else {
    const between = [...after].filter(
      (one) => one !== id && one !== reviewed && onwardFrom(definition, [one], (next) => next === reviewed).has(id),
    );
    checkDecisions(review, agent, report);
    checkVariables(definition, review, reviewed, between, report);
  }
}

/** A correction that does not fit would be dropped, and the work would go on with the answer that it was to replace. */
function checkDecisions({ decisions, form, reviews }: Human, { output }: NodeOf<"agent">, report: Report): void {
  const [[firstName, first] = ["", []], ...others] = Object.entries(decisions);
  if (edgesOf(first).every(({ back }) => back !== undefined))
    report(["decisions", firstName], "comes first, and so accepts the answer. It cannot send the work back");
  const accepted = edgesOf(first).flatMap(({ to }) => to ?? []);
  for (const [name, route] of others) {
    const fields = fieldsOf(formOf(route) ?? form);
    const lacking = requiredOf(output).filter((field) => !fields.includes(field));
    const goesOn = edgesOf(route).some(({ to }) => to !== undefined && accepted.includes(to));
    if (goesOn && lacking.length > 0 && fieldsOf(output).some((field) => fields.includes(field)))
      report(["decisions", name], `has a form without ${listed(lacking)}, so it could not replace "${reviews}"`);
  }
}

/** After a correction the agent's `set` is worked out again, which is right only for a variable that nothing else touches. */
function checkVariables(
  definition: Definition,
  review: Human,
  reviewed: string,
  between: string[],
  report: Report,
): void {
  for (const [name, template] of Object.entries(setFromOutput(definition, reviewed))) {
    const written = [reviewed, ...between].flatMap((id) => Object.keys(definition.nodes[id]?.set ?? {}));
    const isOverwritten = written.filter((one) => one === name).length > 1;
    const readsWritten = citedIn(template).some(
      ([root, other]) => root === "vars" && (other === undefined || written.includes(other)),
    );
    if ((isOverwritten || readsWritten) && !Object.hasOwn(review.set ?? {}, name))
      report(
        ["reviews"],
        `could not put vars.${name} right after a correction, since more than the answer goes into it. Set it here, from nodes.${reviewed}`,
      );
  }
}
