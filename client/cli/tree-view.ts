/** A tree's rows as the nested nodes that a person reads, and as text. */
import type { Progress, StatusName } from "../../workflows/contract/instance.ts";
import type { Charges, TreeItem, TreeRow, TreeStatus } from "../../workflows/contract/tree.ts";
import { knownTokens } from "./charges.ts";
import { brief, harmless, table } from "./common/output.ts";

const NAME_CHARS = 60;
const NOTE_CHARS = 100;

export interface TreeNode {
  name: string;
  status: TreeStatus;
  note?: string;
  /** The instance that it is, or that it is an item of. */
  instance: string;
  /** Of an item. */
  visit?: number;
  /** Of the whole subtree. Absent from a node that only counts items. */
  usage?: Charges;
  children: TreeNode[];
  /** How the nodes below it stand, if they are left out. */
  folded?: Partial<Record<TreeStatus, number>>;
}

const STATUSES: Record<StatusName, [TreeStatus, string?]> = {
  queued: ["pending", "queued"],
  running: ["in progress"],
  interrupted: ["blocked", "waits for a person"],
  paused: ["blocked", "paused"],
  completed: ["completed"],
  completed_with_warnings: ["completed", "with warnings"],
  failed: ["blocked", "failed"],
  cancelled: ["blocked", "cancelled"],
  terminated: ["blocked", "terminated"],
};

/** `rows` has the root first. */
export function treeOf(rows: [TreeRow, ...TreeRow[]]): TreeNode {
  const byParent = new Map(rows.map(({ id }): [string, TreeRow[]] => [id, []]));
  for (const row of rows.slice(1)) byParent.get(row.parent ?? "")?.push(row);
  const nodeOf = (row: TreeRow): TreeNode => {
    const called = byParent.get(row.id) ?? [];
    const [status, note = row.nodes.length > 0 ? `at ${row.nodes.join(", ")}` : undefined] = STATUSES[row.status];
    const named = row.items.filter(({ label }) => label !== null);
    const listed = new Set([...called, ...named].map(({ node }) => node));
    const counted = [...new Set([...Object.keys(row.progress), ...row.items.map(({ node }) => node)])];
    const children = [
      ...called.map(nodeOf),
      ...named.map((item) => leafOf(row, item)),
      ...counted.flatMap((node) => unlistedOf(row, node, listed.has(node))),
    ];
    return { name: row.label ?? row.id, status, ...(note && { note }), instance: row.id, usage: row.usage, children };
  };
  return nodeOf(rows[0]);
}

function leafOf({ id }: TreeRow, { label, index, status, reason, visit, usage }: TreeItem): TreeNode {
  return {
    name: label ?? `item ${index}`,
    status,
    ...(reason && { note: reason }),
    instance: id,
    visit,
    usage,
    children: [],
  };
}

/** Items that have no name, or none yet, are only counted. Those that failed are listed too. */
function unlistedOf(row: TreeRow, node: string, hasNames: boolean): TreeNode[] {
  const none: Progress = { pending: 0, running: 0, completed: 0, blocked: 0 };
  const { pending, running, completed, blocked } = row.progress[node] ?? none;
  const failed = row.items.filter((item) => item.node === node && item.label === null).map((item) => leafOf(row, item));
  const instance = row.id;
  if (hasNames)
    return pending > 0 ? [...failed, { name: `${pending} more`, status: "pending", instance, children: [] }] : failed;
  if (pending + running + completed + blocked <= 1) return failed;
  const status = running > 0 ? "in progress" : blocked > 0 ? "blocked" : pending > 0 ? "pending" : "completed";
  const note = countsText({ completed, "in progress": running, pending, blocked });
  return [{ name: node, status, note, instance, children: failed }];
}

function countsText(counts: NonNullable<TreeNode["folded"]>): string {
  return Object.entries(counts)
    .flatMap(([status, count]) => (count > 0 ? `${count.toLocaleString("en")} ${status}` : []))
    .join(", ");
}

function below({ children }: TreeNode): TreeNode[] {
  return children.flatMap((child) => [child, ...below(child)]);
}

export function foldedAt(node: TreeNode, depth: number): TreeNode {
  if (depth > 0 || node.children.length === 0)
    return { ...node, children: node.children.map((child) => foldedAt(child, depth - 1)) };
  const folded: NonNullable<TreeNode["folded"]> = {};
  for (const { status } of below(node)) folded[status] = (folded[status] ?? 0) + 1;
  return { ...node, children: [], folded };
}

/** As many whole levels, up to `depth`, as fit in so many lines of text. */
export function fittedTo(root: TreeNode, lines: number, depth: number): TreeNode {
  let [levels, left] = [0, lines - 2];
  for (let level = root.children; levels < depth && level.length > 0 && level.length <= left; levels++) {
    left -= level.length;
    level = level.flatMap(({ children }) => children);
  }
  return foldedAt(root, levels);
}

/** The line under a tree in which something waits for a person, even in a level that is not shown. */
export function adviceFor(rows: [TreeRow, ...TreeRow[]]): string {
  const isWaiting = rows.some(({ status }) => status === "interrupted");
  return isWaiting ? `\nTo see what is asked: stepwell status ${harmless(rows[0].id)}` : "";
}

function tokensText(usage: Charges): string {
  const { input, output } = knownTokens(usage);
  return (input + output).toLocaleString("en");
}

export function treeText(root: TreeNode): string {
  const oneLine = (text: string, chars: number): string => harmless(brief(text, chars));
  const rowsOf = (
    { name, status, note, usage, folded, children }: TreeNode,
    twig: string,
    stem: string,
  ): string[][] => [
    [
      twig + oneLine(name, NAME_CHARS),
      status,
      usage ? tokensText(usage) : "",
      [note && oneLine(note, NOTE_CHARS), folded && `below: ${countsText(folded)}`].filter(Boolean).join("; "),
    ],
    ...children.flatMap((child, at) =>
      at < children.length - 1 ? rowsOf(child, `${stem}├─ `, `${stem}│  `) : rowsOf(child, `${stem}└─ `, `${stem}   `),
    ),
  ];
  return table(["TASK", "STATUS", "TOKENS", ""], rowsOf(root, "", ""), "");
}
