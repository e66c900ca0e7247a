/** TeX formulas. They are not typeset: the aim is that none of their characters is taken for Markdown. */
import type { Tokens } from "marked";

const OPENING = /^ {0,3}\$\$([ \t]*\n)?/;
/** A formula may end a sentence, or have a number or a label. */
const AFTER_CLOSING = /^[ \t]*(?:[.,。，]|\(\S{1,20}\)|\{#\S{1,60}\})?[ \t]*(?=\n|$)/;

/** The `$$` block that `source` starts with, as code. It may hold empty lines if its first line is only `$$`. */
export function formulaBlock(source: string): Tokens.Code | undefined {
  const [opening, isAlone] = OPENING.exec(source) ?? [];
  if (opening === undefined) return undefined;
  const closing = source.indexOf("$$", opening.length);
  if (closing < 0) return undefined;
  const after = AFTER_CLOSING.exec(source.slice(closing + 2))?.[0];
  if (after === undefined) return undefined;
  const raw = source.slice(0, closing + 2 + after.length);
  return isAlone || !/\n[ \t]*\n/.test(raw) ? { type: "code", raw, lang: "math", text: raw.trim() } : undefined;
}

/** Code, an address or an escape, where a dollar sign opens no formula. */
const NO_FORMULA = /(?<!`)`+(?!`)[^`]*`+|https?:\/\/\S+|\\./;
/** As in "$5 or $10" and "US$5", a dollar sign is money unless it hugs the formula and touches no word outside it. */
const IN_LINE = /(?<![A-Za-z\d$])(\$\$[^$`]{1,1000}\$\$|\$(?![\s$])[^$`\n]{1,1000}(?<![\s\\])\$)(?![A-Za-z\d$])/;
const EITHER = new RegExp(`${NO_FORMULA.source}|${IN_LINE.source}`, "g");

/** Puts a backslash before whatever Markdown would read inside a formula such as `$a*b*c$`. */
export function withFormulasEscaped(text: string): string {
  if (!text.includes("$")) return text;
  return text.replace(EITHER, (whole, formula: string | undefined) =>
    formula !== undefined && /[A-Za-z\d]/.test(formula) ? formula.replace(/[\\*_~[\]<&]/g, "\\$&") : whole,
  );
}
