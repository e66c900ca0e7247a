/** The commands that look at instances: their present through Temporal, and their records over HTTP. */

import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import type { Page } from "../../workflows/contract/records.ts";
import { chargesOf } from "./charges.ts";
import { type Options, recordsFor, recordsOf, withStepwell } from "./common/connect.ts";
import { brief, harmless, print, say, table, withNext } from "./common/output.ts";
import { eventText, layersText, modelCallText, statusText } from "./views.ts";

const CELL_CHARS = 60;

type Paged = Options & { limit?: number; after?: string };
type Listing = Paged & { search?: string; csv?: boolean };

function printPage<Item>(
  options: Options,
  page: Page<Item>,
  head: string[],
  row: (item: Item) => (string | number | null)[],
  empty: string,
): void {
  print(options, page, () => withNext(table(head, page.items.map(row), empty), page.next));
}

function printBytes(bytes: Uint8Array): void {
  process.stdout.write(process.stdout.isTTY ? `${harmless(new TextDecoder().decode(bytes))}\n` : bytes);
}

export async function list(options: Listing & { where?: string[] }): Promise<void> {
  const { config, json, csv, search, where, ...rest } = options;
  const [records, query] = [await recordsOf(options), { ...rest, q: search, where: where?.join(",") }];
  if (csv) return printBytes(await records.csv("instances", query));
  const page = await records.instances(query);
  const names = (["key", "title"] as const).filter((name) => page.items.some((row) => row[name] !== undefined));
  const head = ["ID", ...names.map((name) => name.toUpperCase()), "PROCESS", "STATUS", "AT", "STARTED"];
  printPage(
    options,
    page,
    head,
    (row) => [
      ...[row.id, ...names.map((name) => brief(row[name], CELL_CHARS))],
      ...[`${row.process}@${row.version ?? "?"}`, row.status, row.nodes.join(", "), row.startedAt],
    ],
    "No instances.",
  );
}

export async function tasks(
  instance: string | undefined,
  options: Listing & { state?: "open" | "closed"; decidedBy?: string },
): Promise<void> {
  const { config, json, csv, search, ...rest } = options;
  const { state = options.decidedBy === undefined ? "open" : "closed" } = options;
  const [records, query] = [await recordsOf(options), { ...rest, q: search, instance, state }];
  if (csv) return printBytes(await records.csv("tasks", query));
  const page = await records.tasks(query);
  if (state === "closed") {
    return printPage(
      options,
      page,
      ["INSTANCE", "TASK", "NODE", "DECISION", "BY", "CLOSED", "COMMENT"],
      ({ instance, id, node, reply, closedAt = null }) => [
        ...[instance, id, node, reply?.decision ?? "(withdrawn)", reply?.by ?? null, closedAt],
        brief(reply?.comment, CELL_CHARS),
      ],
      "No closed tasks.",
    );
  }
  const head = ["INSTANCE", "TASK", "KIND", "NODE", "ASSIGNEES", "DECISIONS"];
  printPage(
    options,
    page,
    head,
    (task) => [task.instance, task.id, task.kind, task.node, task.assignees.join(", "), task.decisions.join(", ")],
    "No open tasks.",
  );
}

export function status(id: string, options: Options): Promise<void> {
  return withStepwell(options, async (stepwell, configuration) => {
    const answer = await stepwell.instance(id).status();
    const charges = await chargesOf(await recordsFor(configuration), id);
    print(options, { ...answer, charges }, () => statusText(id, answer, charges));
  });
}

export async function context(id: string, options: Options & { branch?: string }): Promise<void> {
  const layers = await withStepwell(options, (stepwell) => stepwell.instance(id).context(options.branch));
  print(options, layers, () => layersText(layers));
}

export async function events(id: string, options: Options & { follow?: boolean }): Promise<void> {
  const { follow = false, json } = options;
  const items: object[] = [];
  for await (const event of (await recordsOf(options)).events(id, { follow })) {
    if (json && !follow) items.push(event);
    else say(json ? JSON.stringify(event) : eventText(event));
  }
  if (json && !follow) print(options, { items, next: null }, () => "");
}

export async function files(id: string, path: string | undefined, options: Paged): Promise<void> {
  const records = await recordsOf(options);
  const isFolder = path === undefined || path.endsWith("/");
  const bytes = isFolder
    ? undefined
    : await records.file(id, path).catch((error) => (hasCode(error, "NOT_FOUND") ? undefined : Promise.reject(error)));
  if (bytes) return printBytes(bytes);
  const page = await records.files(id, {
    prefix: isFolder ? path : `${path}/`,
    limit: options.limit,
    after: options.after,
  });
  if (!isFolder && page.items.length === 0) await records.file(id, path);
  printPage(options, page, ["PATH", "BYTES"], (file) => [file.$file, file.size], "No files.");
}

export async function prompt(id: string, visit: string, options: Options): Promise<void> {
  const page = await (await recordsOf(options)).prompts(id, visit);
  if (page.items.length === 0)
    throw new StepwellError("NOT_FOUND", `"${visit}" made no model call. \`stepwell events ${id}\` shows the visits.`);
  print(options, page, () => page.items.map(modelCallText).join("\n\n"));
}
