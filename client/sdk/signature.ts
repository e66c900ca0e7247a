import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import { type Claim, claimOf, sign } from "../../workflows/contract/signing.ts";

/** Counted until the instance takes the command in, so it must outlast a restart of the workflow workers. */
const VALID_MS = 10 * 60_000;

/** The instance hashes what arrives, in which a Date, say, has become text. */
export function claimAsSent(action: string, argument: object): Claim {
  return claimOf(action, JSON.parse(JSON.stringify(argument)));
}

/** Undefined without a key. `action` is a command's name, or "start". */
export function signatureOf(
  key: string | undefined,
  { tenant = DEFAULT_TENANT, id }: { tenant?: string | undefined; id: string },
  action: string,
  argument: object,
): string | undefined {
  if (key === undefined) return undefined;
  return sign(key, { tenant, id }, claimAsSent(action, argument), Date.now() + VALID_MS);
}
