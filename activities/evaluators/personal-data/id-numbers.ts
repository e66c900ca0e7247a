const CHINESE_ID = /(?<![\dA-Za-z]|\d\.)[1-9]\d{5}[ -]?(?:19|20)\d{6}[ -]?\d{3}[\dXx](?![\dA-Za-z])/g;
const WEIGHTS = [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2];

export function hasChineseId(text: string, isAllowed: (found: string) => boolean): boolean {
  return (text.match(CHINESE_ID) ?? []).some((found) => hasCheckDigit(found) && !isAllowed(found));
}

/** ISO 7064 MOD 11-2, which tells a resident's number from an order number of the same length. */
function hasCheckDigit(found: string): boolean {
  const digits = found.replace(/[ -]/g, "").toLowerCase();
  const sum = WEIGHTS.reduce((total, weight, at) => total + weight * Number(digits[at]), 0);
  return "10x98765432"[sum % 11] === digits[17];
}
