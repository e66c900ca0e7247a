import { brief } from "../../../activities/knowledge/files/cells.ts";
import type { KnowledgeDetail, KnowledgeEntry } from "../../../workflows/contract/knowledge-entries.ts";
import type { Page } from "../../../workflows/contract/records.ts";
import { asText } from "../../../workflows/contract/text.ts";
import { table, withNext } from "../common/output.ts";

export function placeText({ process, node }: { process?: string | null; node?: string | null }): string {
  return [process ?? "(global)", node].filter(Boolean).join("/");
}

function pageText(
  page: Page<KnowledgeEntry>,
  head: string[],
  cells: (entry: KnowledgeEntry) => (string | number | null)[],
  empty: string,
): string {
  const rows = page.items.map((entry) => {
    const { id, key, value, confidence } = entry;
    return [id, placeText(entry), brief(key), brief(value), confidence.toFixed(2), ...cells(entry)];
  });
  return withNext(table(["ID", "HOLDS IN", "KEY", "VALUE", "CONFIDENCE", ...head], rows, empty), page.next);
}

export function listText(page: Page<KnowledgeEntry>): string {
  const head = ["USES", "STATUS", "VISIBILITY"];
  return pageText(page, head, ({ uses, status, visibility }) => [uses, status, visibility], "No entries.");
}

export function queueText(page: Page<KnowledgeEntry>): string {
  return pageText(
    page,
    ["MARKED FOR", "RIVAL"],
    ({ mark, rival }) => [mark, brief(rival)],
    "Nothing waits for review.",
  );
}

export function entryText(entry: KnowledgeEntry): string {
  const { id, key, value, confidence, status, uses, visibility, mark, rival, replaces, replacedBy } = entry;
  const lines = {
    id,
    key,
    value: asText(value),
    "holds in": placeText(entry),
    confidence: `${confidence.toFixed(2)} (${status})`,
    uses,
    visibility,
    "marked for": mark,
    rival: rival === undefined ? null : asText(rival),
    replaces,
    "replaced by": replacedBy,
  };
  return Object.entries(lines)
    .flatMap(([name, text]) => (text === null ? [] : `${name.padEnd(13)}${text}`))
    .join("\n");
}

export function detailText(entry: KnowledgeDetail): string {
  const rows = entry.history.map(({ time, change, confidence, source, actor, value, comment }) => {
    const by = source ? `${source.instance} ${source.node} (visit ${source.visit})` : actor;
    return [time, change, confidence.toFixed(2), by, brief(value), brief(comment ?? "")];
  });
  const history = table(["TIME", "CHANGE", "CONFIDENCE", "BY", "OTHER VALUE", "COMMENT"], rows, "");
  return withNext(`${entryText(entry)}\n\n${history}`, entry.historyNext).trimEnd();
}
