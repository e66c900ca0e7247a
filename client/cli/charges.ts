/** What an instance has cost, told as the console tells it: from the ledger, with estimates apart. */
import type { Usage } from "../../workflows/contract/instance.ts";
import type { InstanceRow } from "../../workflows/contract/records.ts";
import { counted } from "../../workflows/contract/text.ts";
import type { Charges } from "../../workflows/contract/tree.ts";
import type { Records } from "../sdk/records.ts";

const LEDGER_MS = 5000;

/** Undefined if the HTTP server does not give them in time, or not to this caller. The commands that ask work without it. */
export function chargesOf(records: Records, id: string): Promise<Charges | undefined> {
  return records
    .json<InstanceRow>(`/instances/${encodeURIComponent(id)}/record`, {}, { signal: AbortSignal.timeout(LEDGER_MS) })
    .then(
      ({ charges }) => charges,
      () => undefined,
    );
}

/** Without the tokens of calls that were cut off, which are only an upper bound. */
export function knownTokens({ inputTokens, outputTokens, estimated }: Charges): { input: number; output: number } {
  return { input: inputTokens - (estimated?.inputTokens ?? 0), output: outputTokens - (estimated?.outputTokens ?? 0) };
}

export function chargesText(charges: Charges): string {
  const { input, output } = knownTokens(charges);
  const estimate = charges.estimated?.cost ?? 0;
  const known = Math.round((charges.cost - estimate) * 1e9) / 1e9;
  const cost = charges.cost > 0 ? `, cost ${known}${estimate > 0 ? ` + ${estimate} estimated` : ""}` : "";
  return `${counted(charges.calls, "model call")}, ${counted(input, "token")} in, ${output} out${cost}`;
}

/** The ledger's account, or failing that the instance's own `usage`, which may be less. */
export function costText(charges: Charges | undefined, usage: Usage): string {
  return charges ? chargesText(charges) : `${chargesText(usage)}; answers only, since the ledger could not be read`;
}
