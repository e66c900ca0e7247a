import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import { claimOf, sign } from "../../workflows/contract/signing.ts";

/** Counted until the instance takes the command in, so it must outlast a restart of the workflow workers. */
const VALID_MS = 10 * 60_000;

/** Undefined without a key. `action` is a command's name, or "start". */
export function signatureOf(
  key: string | undefined,
  { tenant = DEFAULT_TENANT, id }: { tenant?: string | undefined; id: string },
  action: string,
  argument: object,
): string | undefined {
  if (key === undefined) return undefined;
  // The instance hashes what arrives, in which a Date, say, has become text.
  return sign(key, { tenant, id }, claimOf(action, JSON.parse(JSON.stringify(argument))), Date.now() + VALID_MS);
}
