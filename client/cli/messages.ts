import { errorOf } from "../../workflows/contract/errors.ts";
import type { Json } from "../../workflows/contract/json.ts";
import { type Options, recordsOf } from "./common/connect.ts";
import { print } from "./common/output.ts";

type Sending = Options & { data?: Json; text?: string; actor?: string; tenant?: string; commandId?: string };

/** It goes through the HTTP server, which knows the keys. */
export async function message(process: string, key: string, name: string | undefined, options: Sending): Promise<void> {
  const { config, json, ...flags } = options;
  const answer = await (await recordsOf(options)).message({ ...flags, process, key, name });
  if (!answer.ok) throw errorOf(answer);
  print(options, answer, () => answer.reply ?? "ok");
}
