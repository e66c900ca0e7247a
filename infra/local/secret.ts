import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";

/** The secret kept in `file`, made on first use. Other users of the machine can reach loopback too. */
export async function keptSecret(file: string): Promise<string> {
  const kept = existsSync(file) ? await readFile(file, "utf8") : "";
  if (kept !== "") return kept;
  const secret = randomBytes(18).toString("hex");
  await writeFile(file, secret, { mode: 0o600, flush: true });
  return secret;
}
