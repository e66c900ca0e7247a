/** The commands that look at entries, or change one. */

import { valueIn } from "../../../activities/knowledge/files/cells.ts";
import type { Defaults } from "../../../activities/knowledge/files/sheet.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import type {
  EntryFilter,
  KnowledgeEntry,
  Mark,
  Match,
  Review,
} from "../../../workflows/contract/knowledge-entries.ts";
import { suggest } from "../../../workflows/contract/text.ts";
import { Knowledge } from "../../sdk/knowledge.ts";
import { type Calling, type Options, recordsOf } from "../common/connect.ts";
import { print, remark } from "../common/output.ts";
import { detailText, entryText, listText, queueText } from "./views.ts";

type Paging = { limit?: number; after?: string };
type Judging = Calling & { value?: string; comment?: string };

/** Remarks on each process in `stated` that is not deployed: under a misspelt name, entries would never be used. */
export async function knowledgeFor(options: Calling, stated: Defaults[] = []): Promise<Knowledge> {
  const { tenant, actor } = options;
  const records = await recordsOf(options);
  const named = new Set(stated.flatMap(({ process }) => process ?? []));
  const deployed = named.size === 0 ? [] : (await records.processes()).items.map(({ name }) => name);
  for (const name of named) {
    if (!deployed.includes(name)) remark(`No process "${name}" is deployed yet.${suggest(name, deployed)}`);
  }
  return new Knowledge(records, { tenant, actor });
}

/** The flags that say what is wanted, without those that say how to ask. */
export function ownFlags<Flags extends Calling>(options: Flags): Omit<Flags, keyof Calling> {
  const { config, json, tenant, actor, ...own } = options;
  return own;
}

function printEntry(options: Options, entry: KnowledgeEntry): void {
  print(options, entry, () => entryText(entry));
}

function givenValue({ value }: Judging): Json | undefined {
  return value === undefined ? undefined : valueIn(value);
}

export async function list(options: Calling & EntryFilter & Paging): Promise<void> {
  const page = await (await knowledgeFor(options)).list(ownFlags(options));
  print(options, page, () => listText(page));
}

export async function show(id: string, options: Calling & Paging): Promise<void> {
  const entry = await (await knowledgeFor(options)).show(id, { limit: options.limit, after: options.after });
  print(options, entry, () => detailText(entry));
}

export async function add(key: string, value: string, options: Calling & Defaults): Promise<void> {
  printEntry(
    options,
    await (await knowledgeFor(options, [options])).add({ ...ownFlags(options), key, value: valueIn(value) }),
  );
}

export async function review(
  id: string | undefined,
  decision: Review["decision"] | undefined,
  options: Judging & Paging & { mark?: Mark },
): Promise<void> {
  const { mark = "any", limit, after, comment } = options;
  if (decision === undefined && (options.value ?? comment) !== undefined)
    throw new StepwellError(
      "INVALID_INPUT",
      "Name the entry and the decision: keep, replace, retire, restore or promote.",
    );
  if (id !== undefined && decision === undefined) return show(id, options);
  const knowledge = await knowledgeFor(options);
  if (id !== undefined && decision !== undefined)
    return printEntry(options, await knowledge.review(id, { decision, value: givenValue(options), comment }));
  const page = await knowledge.list({ mark, limit, after });
  print(options, page, () => queueText(page));
}

export async function undo(id: string, options: Calling): Promise<void> {
  printEntry(options, await (await knowledgeFor(options)).undo(id));
}

export async function remove(id: string, options: Calling): Promise<void> {
  await (await knowledgeFor(options)).delete(id);
  print(options, { ok: true }, () => `Deleted ${id}.`);
}

export async function feedback(id: string, options: Judging & { match?: Match }): Promise<void> {
  const { match, comment } = options;
  if ((options.value ?? match) === undefined)
    throw new StepwellError(
      "INVALID_INPUT",
      "Give the right value with --value, or --match equal, partial or different.",
    );
  printEntry(options, await (await knowledgeFor(options)).feedback(id, { value: givenValue(options), match, comment }));
}
