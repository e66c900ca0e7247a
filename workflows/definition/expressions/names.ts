/** CEL's names are ASCII. Other letters are spelled out for its parser, and `nameOf` gives them back. */

/** One that is never closed takes the rest of the text, which would otherwise be searched again from each quote. */
export const STRING_LITERAL =
  /(?:\b[rR](?:"[^"\n]*"|'[^'\n]*'))|"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\[\s\S]?|[^"\\])*(?:"|$)|'(?:\\[\s\S]?|[^'\\])*(?:'|$)/;
const LITERAL_OR_LETTER = new RegExp(`${STRING_LITERAL.source}|((?![a-zA-Z])[\\p{L}\\p{M}])`, "gu");

export function spelledInAscii(source: string): string {
  return source.replace(LITERAL_OR_LETTER, (text, letter?: string) =>
    letter ? `_U${letter.codePointAt(0)?.toString(16)}_` : text,
  );
}

export function nameOf(spelled: string): string {
  return spelled.replace(/_U([0-9a-f]{2,5})_/g, (_, hex: string) => String.fromCodePoint(Number.parseInt(hex, 16)));
}
