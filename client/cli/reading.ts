/** The commands that look at instances: their present through Temporal, and their records over HTTP. */
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import type { Page } from "../../workflows/contract/records.ts";
import { type Options, recordsOf, withStepwell } from "./common/connect.ts";
import { harmless, print, say, table, withNext } from "./common/output.ts";
import { eventText, layersText, modelCallText, statusText } from "./views.ts";

type Paged = Options & { limit?: number; after?: string };

function printPage<Item>(
  options: Options,
  page: Page<Item>,
  head: string[],
  row: (item: Item) => (string | number | null)[],
  empty: string,
): void {
  print(options, page, () => withNext(table(head, page.items.map(row), empty), page.next));
}

export async function list(options: Paged): Promise<void> {
  const { config, json, ...query } = options;
  const page = await (await recordsOf(options)).instances(query);
  const head = ["ID", "PROCESS", "STATUS", "AT", "STARTED"];
  printPage(
    options,
    page,
    head,
    (row) => [row.id, `${row.process}@${row.version ?? "?"}`, row.status, row.nodes.join(", "), row.startedAt],
    "No instances.",
  );
}

export async function tasks(instance: string | undefined, options: Paged): Promise<void> {
  const { config, json, ...query } = options;
  const page = await (await recordsOf(options)).tasks({ ...query, instance });
  const head = ["INSTANCE", "TASK", "KIND", "NODE", "ASSIGNEES", "DECISIONS"];
  printPage(
    options,
    page,
    head,
    (task) => [task.instance, task.id, task.kind, task.node, task.assignees.join(", "), task.decisions.join(", ")],
    "No open tasks.",
  );
}

export async function status(id: string, options: Options): Promise<void> {
  const answer = await withStepwell(options, (stepwell) => stepwell.instance(id).status());
  print(options, answer, () => statusText(id, answer));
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
  if (bytes) {
    process.stdout.write(process.stdout.isTTY ? `${harmless(new TextDecoder().decode(bytes))}\n` : bytes);
    return;
  }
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
