/** The bundle's page. It loads nothing and runs nothing, and `html` escapes every value that goes into it. */
import { escapeUTF8 } from "entities";
import { ofType } from "../../../workflows/contract/events.ts";
import type { FileRef } from "../../../workflows/contract/files.ts";
import { isObject } from "../../../workflows/contract/json.ts";
import type { ModelCallRow } from "../../../workflows/contract/records.ts";
import type { BundledFile, BundledInstance, Manifest } from "./manifest.ts";
import type { Decision, Source } from "./source.ts";

const STYLE = `
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; color: #1b1f24 }
h2 { margin-top: 3rem; border-bottom: 2px solid }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .3rem .6rem; border-bottom: 1px solid #d5d9de }
td, dd, h1, h2, li { overflow-wrap: anywhere }
dl { display: grid; grid-template-columns: fit-content(30%) minmax(0, 1fr); gap: 0 .8rem; margin: 0 }
dt { color: #59636e } dd, ol { margin: 0 } span { white-space: pre-wrap } time { white-space: nowrap }
summary { cursor: pointer } .notice { border-left: 4px solid #b35900; background: #fff4e5; padding: .4rem 1rem }`;

/** A browser would run a user's HTML or SVG file, so only these kinds are linked. */
const LINKED = /\.(pdf|png|jpe?g|gif|webp|txt|csv|json|jsonl|docx|xlsx)$/i;
/** Characters that are invisible, or that reorder the text around them. */
const HIDDEN = /[^\P{Cc}\t\n\r]|\p{Bidi_Control}/gu;
/** A value that is nested deeper is shown as JSON. */
const LEVELS = 8;

class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Part = Markup | string | number | null | undefined | Part[];

function written(part: Part): string {
  if (part instanceof Markup) return part.text;
  if (Array.isArray(part)) return part.map(written).join("");
  const visible = (hidden: string): string => `\\u${hidden.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return escapeUTF8(String(part ?? "").replace(HIDDEN, visible));
}

function html(literals: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(literals.map((literal, at) => literal + written(parts[at])).join(""));
}

function shown(value: unknown, level = 0): Markup {
  if (typeof value === "string") return html`<span>${value}</span>`;
  if (typeof value !== "object" || value === null || level >= LEVELS || Object.keys(value).length === 0)
    return html`<span>${JSON.stringify(value)}</span>`;
  if (Array.isArray(value)) return html`<ol>${value.map((item) => html`<li>${shown(item, level + 1)}</li>`)}</ol>`;
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return html`<dl>${fields.map(([key, field]) => html`<dt>${key}</dt><dd>${shown(field, level + 1)}</dd>`)}</dl>`;
}

function folded(summary: string, value: unknown): Part {
  const isEmpty = value === undefined || (isObject(value) && Object.keys(value).length === 0);
  return isEmpty ? "" : html`<details><summary>${summary}</summary>${shown(value)}</details>`;
}

function link(entry: string): Part {
  return LINKED.test(entry) ? html`<a href="${encodeURI(entry)}">${entry}</a>` : entry;
}

function time(iso: string): Markup {
  return html`<time>${iso.replace("T", " ").replace(/\.\d+Z$/, "")}</time>`;
}

async function* table<T>(
  title: string,
  head: string[],
  items: AsyncIterable<T> | Iterable<T>,
  cells: (item: T) => Part[] | Promise<Part[]>,
): AsyncGenerator<Markup> {
  yield html`<h3>${title}</h3>\n`;
  let rows = 0;
  for await (const item of items) {
    if (rows++ === 0) yield html`<table><tr>${head.map((name) => html`<th>${name}</th>`)}</tr>\n`;
    yield html`<tr>${(await cells(item)).map((cell) => html`<td>${cell}</td>`)}</tr>\n`;
  }
  yield rows === 0 ? html`<p>None.</p>\n` : html`</table>\n`;
}

/** An upload, or a file that a step has written. The others are the engine's: snapshots and large values. */
export function isForPeople({ $file }: FileRef): boolean {
  return /^\/uploads\/|^\/process-inst\/[^/]+\/activities\/\d+\/files\//.test($file);
}

function decisionCells({ time: at, node, actor, type, data, shown: details }: Decision): Part[] {
  const { task, decision, by, ...rest } = data;
  const given = Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== null));
  const what = typeof decision === "string" ? html`<b>${decision}</b> (${type})` : type;
  const said = Object.keys(given).length > 0 ? shown(given) : "";
  return [time(at), node, typeof by === "string" ? by : actor, what, [said, folded("What the task showed", details)]];
}

function callCells({ startedAt, node, model, request, answer, ...rest }: ModelCallRow): Part[] {
  return [time(startedAt), node, model, [folded("Prompt", request), folded("Answer", answer), folded("Usage", rest)]];
}

function fileCells({ $file, entry, size, sha256 }: BundledFile): Part[] {
  return [$file.replace(/^\/(uploads|process-inst)\/[^/]+\//, ""), link(entry), size, sha256];
}

async function* section(instance: BundledInstance, source: Source): AsyncGenerator<Markup> {
  const { folder, definitions, files, result, error, parent, ...facts } = instance;
  const first = await source.events().next();
  const input = !first.done && ofType("instance.started")(first.value) ? first.value.data.input : undefined;
  yield html`<h2 id="${folder}">${instance.id}</h2>\n${shown({ ...facts, calledBy: parent ?? undefined })}\n`;
  yield html`<h3>Input and outcome</h3>\n${shown(await source.whole({ input, result, error }))}\n`;
  yield* table("Decisions", ["Time", "Step", "By", "Decision", "Details"], source.decisions(), decisionCells);
  yield* table("Files", ["Name", "In this bundle", "Bytes", "SHA-256"], files.filter(isForPeople), fileCells);
  yield* table("Definition", ["Version", "In this bundle"], definitions, (one) => [one.version, link(one.entry)]);
  yield* table("Model calls", ["Time", "Step", "Model", "Details"], source.modelCalls(), callCells);
  yield* table("Events", ["No.", "Time", "Event", "Step", "By", "Details"], source.events(), async (event) => [
    ...[event.seq, time(event.time), event.type, event.node, event.actor],
    folded("Data", await source.whole(event.data)),
  ]);
}

function notices({ instances, leftOut }: Manifest): Part {
  const open = instances.filter(({ closedAt }) => closedAt === null).map(({ id }) => id);
  const omissions = leftOut.map(({ instance, file, reason }) => html`<li>${file ?? instance}: ${reason}</li>`);
  return [
    open.length > 0 ? html`<p class="notice">Still open, so more may follow: ${open.join(", ")}</p>` : "",
    leftOut.length > 0
      ? html`<div class="notice"><b>Left out of this bundle</b><ul>${omissions}</ul></div>`
      : html`<p>Nothing is left out.</p>`,
  ];
}

export async function* pageOf(manifest: Manifest, sources: Map<BundledInstance, Source>): AsyncGenerator<string> {
  const { id, exportedAt, exportedBy, instances } = manifest;
  const contents = instances.map(
    (one) =>
      html`<li><a href="#${encodeURI(one.folder)}">${one.id}</a>: ${one.title ?? one.process}, ${one.status}</li>`,
  );
  yield html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>Audit of ${id}</title>
<style>${new Markup(STYLE)}</style>
<h1>Audit of ${id}</h1>
<p>Exported on ${time(exportedAt)}${exportedBy && ` by ${exportedBy}`}. All times are in UTC.
To check the files, run <code>sha256sum -c SHA256SUMS</code> in this folder.</p>
${notices(manifest)}
<ol>${contents}</ol>\n`.text;
  for (const [instance, source] of sources) for await (const { text } of section(instance, source)) yield text;
  yield "</html>\n";
}
