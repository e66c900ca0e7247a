/** An author's identifiers, as people read them. */

import type { Task } from "../../../workflows/contract/instance.ts";
import { isObject, type JsonObject, own, valueAt } from "../../../workflows/contract/json.ts";
import { plainTitle } from "../../../workflows/contract/listing.ts";
import type { InstanceRow } from "../../../workflows/contract/records.ts";
import type { ProcessView } from "../../server/read-models/shapes.ts";
import { personName } from "../server/people.ts";
import { listText } from "./format.ts";
import { type Phrase, t } from "./language.ts";

const DECISIONS: Record<string, Phrase> = {
  approve: "Approve",
  reject: "Reject",
  revise: "Revise",
  retry: "Retry",
  skip: "Skip",
  fail: "Fail the instance",
  keepEarlier: "Keep the earlier call",
  resolve: "Resolve",
  raise: "Raise the budget",
};

/** `costCentre` and `cost_centre` both read "Cost centre". */
export function labelOf(key: string): string {
  if (!/^[\p{L}\p{M}\p{N}_-]+$/u.test(key)) return key;
  const words = key
    .replace(/(\p{Ll}|\d)(\p{Lu})/gu, "$1 $2")
    .split(/[\s_-]+/)
    .filter(Boolean)
    .map((word) =>
      /^(id|url|vat|sku|iban|\p{Lu}{2,}\d*)$/u.test(word.replace(/^Id$/, "id"))
        ? word.toUpperCase()
        : word.toLowerCase(),
    );
  return words.join(" ").replace(/^./u, (first) => first.toUpperCase()) || key;
}

export function decisionName(decision: string): string {
  const phrase = own(DECISIONS, decision);
  return phrase ? t(phrase) : labelOf(decision);
}

export function nodeIn(process: ProcessView | undefined, node: string | null | undefined): JsonObject {
  const found = valueAt(process?.definition, ["nodes", node ?? ""]);
  return isObject(found) ? found : {};
}

export function nodeName(process: ProcessView | undefined, node: string): string {
  const { title } = nodeIn(process, node);
  return typeof title === "string" ? plainTitle(title) : labelOf(node);
}

export function seatName(seat: string): string {
  if (seat === "anyone") return t("anyone");
  return seat.startsWith("role:") ? t("the role {role}", { role: seat.slice("role:".length) }) : personName(seat);
}

/** In a vote each of them is awaited. Otherwise one of them is enough. */
export function awaitedText({ assignees, details: { rule } }: Pick<Task, "assignees" | "details">): string {
  const names = assignees.map(seatName);
  if (rule === undefined || names.length < 2)
    return t("Waiting for {people}.", { people: listText(names, "disjunction") });
  return t(rule === "all" ? "Waiting for {people}." : "Waiting for votes from {people}.", { people: listText(names) });
}

/** What an instance is called: its title, or else what its input says, or else its process. */
export function instanceName({ title, summary, process }: Pick<InstanceRow, "title" | "summary" | "process">): string {
  return title || summary || labelOf(process);
}

export function taskTitle({ kind, node, details }: Pick<Task, "kind" | "node" | "details">): string {
  const step = typeof details.title === "string" ? details.title : labelOf(node ?? "");
  if (kind === "tool" && details.tool) return t("Allow “{tool}”?", { tool: labelOf(String(details.tool)) });
  if (kind === "incident") return step ? t("“{step}” ran into a problem", { step }) : t("The instance needs attention");
  if (kind === "conflict") return t("Parallel branches disagree");
  return kind === "budget" ? t("The budget is used up") : step;
}

/** A condition with each path cut down to its last name: `nodes.extract.amount > 5000` reads "Amount > 5000". */
export function conditionText(condition: string): string {
  return condition.replace(
    /"[^"]*"|'[^']*'|\b(?:nodes|input|vars|output|working|knowledge)(?:\.[\p{L}\p{N}_]+(?![\p{L}\p{N}_(]))+/gu,
    (found) => (/^["']/.test(found) ? found : labelOf(found.split(".").at(-1) ?? "")),
  );
}
