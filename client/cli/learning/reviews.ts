import type { Assessment } from "../../../workflows/contract/learning.ts";
import type { CaseDetail, CaseRow, ReviewedNode } from "../../../workflows/contract/learning-shapes.ts";
import { asText } from "../../../workflows/contract/text.ts";
import { percent } from "../../testing/scenarios/percent.ts";
import type { Calling } from "../common/connect.ts";
import { brief, print, table, withNext } from "../common/output.ts";
import { learningOf, nodeNamed } from "./common.ts";

const oneLine = (text: string): string => brief(text, 60);

function standingText({ autonomy, stopped, latest }: ReviewedNode): string {
  if (!autonomy) return "none asked for";
  if (stopped) return `stopped${stopped.by ? ` by ${stopped.by}` : ""}`;
  const { threshold = null, evidence } = latest ?? {};
  if (threshold === null || !evidence) return "not earned";
  return `from score ${threshold.toFixed(3)}, error at most ${percent(evidence.bound)}`;
}

function nodesText(nodes: ReviewedNode[]): string {
  const rows = nodes.map((one) => [
    one.node,
    one.cases,
    one.reviewed > 0 ? `${percent(one.agreed / one.reviewed)} of ${one.reviewed}` : "",
    one.cases > 0 ? percent(one.unattended / one.cases) : "",
    `${one.auditsWrong} wrong of ${one.audits}, ${one.auditsOpen} open`,
    standingText(one),
  ]);
  return table(
    ["NODE", "CASES", "AGREED", "UNATTENDED", "AUDITS", "AUTONOMY"],
    rows,
    "No node of this process is reviewed.",
  );
}

export async function status(process: string, options: Calling): Promise<void> {
  const page = await (await learningOf(options)).reviews(process);
  print(options, page, () => nodesText(page.items));
}

async function setAutonomy(name: string, stopped: boolean, options: Calling): Promise<void> {
  const node = await (await learningOf(options)).setAutonomy(nodeNamed(name), { stopped });
  print(options, node, () => nodesText([node]));
}

export const stop = (name: string, options: Calling): Promise<void> => setAutonomy(name, true, options);
export const resume = (name: string, options: Calling): Promise<void> => setAutonomy(name, false, options);

function reviewText({ review }: CaseRow): string {
  if (!review) return "";
  return `${review.decision} by ${review.by}${review.isRight || review.label === null ? "" : `: ${oneLine(asText(review.label))}`}`;
}

function evidenceText({ outcome, score, threshold, evidence }: Assessment): string {
  const scores = `score ${score?.toFixed(3) ?? "none"}, threshold ${threshold?.toFixed(3) ?? "none"}`;
  const reviews =
    evidence &&
    `; ${evidence.errors} of ${evidence.reviews} reviews were wrong, so the error is at most ${percent(evidence.bound)}`;
  return `${outcome}: ${scores}${reviews ?? ""}`;
}

function caseText(one: CaseDetail): string {
  const rows = one.precedents.map(({ similarity, agrees, case: other }) => [
    ...[similarity.toFixed(2), agrees ? "yes" : "no", other?.instance ?? ""],
    ...(other ? [oneLine(other.text), oneLine(asText(other.review?.label ?? null))] : ["(erased)", ""]),
  ]);
  return [
    `case ${one.number} of ${one.instance}: ${one.text}`,
    `answer: ${asText(one.answer)}`,
    ...[one.assessment && evidenceText(one.assessment), reviewText(one)].filter(Boolean),
    table(["SIMILARITY", "AGREES", "INSTANCE", "TEXT", "RIGHT ANSWER"], rows, "It had no precedents."),
  ].join("\n");
}

export async function cases(
  name: string,
  number: number | undefined,
  options: Calling & { after?: string; limit?: number },
): Promise<void> {
  const [of, learning] = [nodeNamed(name), await learningOf(options)];
  if (number !== undefined) {
    const one = await learning.case(of, number);
    return print(options, one, () => caseText(one));
  }
  const { after, limit } = options;
  const page = await learning.cases(of, { ...(after && { after }), ...(limit && { limit }) });
  const rows = page.items.map((one) => [
    ...[one.number, one.instance, oneLine(one.text), oneLine(asText(one.answer))],
    ...[one.score?.toFixed(3) ?? "", one.assessment?.outcome ?? "", reviewText(one)],
  ]);
  const head = ["CASE", "INSTANCE", "TEXT", "ANSWER", "SCORE", "OUTCOME", "REVIEW"];
  print(options, page, () => withNext(table(head, rows, "There are no cases yet."), page.next));
}
