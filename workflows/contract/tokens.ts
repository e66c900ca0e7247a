/**
 * A token count that needs no vocabulary, and so can run in the workflow: four ASCII characters to a token,
 * two and a half of other alphabets, such as Cyrillic, Arabic or Thai, and one token for any other character.
 */
export function estimateTokens(text: string): number {
  const letters = text.match(/[\u0080-\u1fff]/g)?.length ?? 0;
  const other = text.match(/[\u2000-\uffff]/g)?.length ?? 0;
  return Math.ceil((text.length - letters - other) / 4 + letters / 2.5) + other;
}
