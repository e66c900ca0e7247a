/** For `stepwell dev`: deploys definitions again when they, their prompts or their tables are saved. */
import { statSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { Definitions } from "../../activities/records/definitions.ts";
import type { Configuration } from "../../infra/config/configuration.ts";
import { definitionFilesOf, definitionsOf, loadProcesses } from "../../infra/config/processes.ts";
import type { Database } from "../../infra/database/database.ts";
import { messageOf } from "../../workflows/contract/errors.ts";

/** The few files are looked at in turn. That works with every editor's way of saving, and on mounted folders too. */
const LOOK_MS = 300;

function stampOf(file: string | undefined): string {
  const found = file === undefined ? undefined : statSync(file, { throwIfNoEntry: false });
  return `${file} ${found?.mtimeMs} ${found?.ctimeMs} ${found?.size}`;
}

/** Runs until `signal` aborts. While any definition has a fault none is deployed, and the earlier versions stay. */
export async function reloadOnSave(
  configuration: Configuration,
  database: Database,
  notify: (line: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const definitions = new Definitions(database);
  /** By each file that has been read, how it was just before. */
  let read = new Map<string, string>();
  let settings = stampOf(configuration.file);
  let fault: string | undefined;
  const isSaved = (): boolean =>
    definitionFilesOf(configuration).some((file) => !read.has(file)) ||
    [...read].some(([file, stamp]) => stampOf(file) !== stamp);

  async function deploy(): Promise<void> {
    read = new Map(definitionFilesOf(configuration).map((file) => [file, stampOf(file)]));
    const loaded = definitionsOf(loadProcesses(configuration, (file) => read.set(file, stampOf(file))));
    const changed = (await definitions.deploy(loaded)).filter((one) => one.changed);
    for (const { name, version } of changed) notify(`deployed ${name}@${version}`);
    if (fault !== undefined && changed.length === 0) notify("The definitions are as they were deployed.");
    fault = undefined;
  }

  while (await delay(LOOK_MS, true, { signal }).catch(() => false)) {
    if (stampOf(configuration.file) !== settings) notify(`${configuration.file} has changed. Restart to use it.`);
    settings = stampOf(configuration.file);
    try {
      if (isSaved()) await deploy();
    } catch (error) {
      if (messageOf(error) !== fault) notify(`Not deployed:\n${messageOf(error)}`);
      fault = messageOf(error);
    }
  }
}
