/**
 * A token count that needs no vocabulary, and so can run in the workflow: four ASCII characters to a token,
 * and one token for any other character.
 */
export function estimateTokens(text: string): number {
  const other = text.match(/[\u0080-\uffff]/g)?.length ?? 0;
  return Math.ceil((text.length - other) / 4) + other;
}
