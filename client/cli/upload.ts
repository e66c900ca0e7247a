import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { type Options, recordsOf } from "./common/connect.ts";
import { print } from "./common/output.ts";

export async function upload(
  file: string,
  options: Options & { type?: string; tenant?: string; check: boolean },
): Promise<void> {
  const bytes = await readFile(file).catch((error) => {
    throw new StepwellError("INVALID_INPUT", `${file} cannot be read: ${messageOf(error)}`);
  });
  const records = await recordsOf(options);
  const { type: mediaType, tenant, check } = options;
  // An older server knows no `check`, so the default is not sent.
  const ref = await records.upload(bytes, { name: basename(file), mediaType, tenant, ...(!check && { check }) });
  print(options, ref, () => JSON.stringify(ref));
}
