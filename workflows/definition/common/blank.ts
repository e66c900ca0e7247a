/** A value that the author has yet to write, with a hint at what belongs there. The checker refuses each one. */
export function blank(hint: string): string {
  return `TODO(${hint})`;
}

export function isBlank(text: string): boolean {
  return text.startsWith("TODO(") && text.endsWith(")") && !text.includes("\n");
}

export function hintOf(text: string): string {
  return text.slice("TODO(".length, -1);
}
