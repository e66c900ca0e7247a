/** The words for what the ledger has charged. Estimates are always kept apart from what is known. */
import type { Charges } from "../../../workflows/contract/tree.ts";
import { chargedText, numberText } from "../language/format.ts";

export function costOf(charges: Charges | undefined): string | undefined {
  return charges?.cost ? chargedText(charges.cost, charges.estimated?.cost) : undefined;
}

/** Of the calls that were answered. */
export function tokensOf(
  charges: Charges | undefined,
  ...keys: ("inputTokens" | "outputTokens")[]
): string | undefined {
  const tokens = keys.reduce((sum, key) => sum + (charges?.[key] ?? 0) - (charges?.estimated?.[key] ?? 0), 0);
  return tokens > 0 ? numberText(tokens) : undefined;
}
