import type { DocumentSettings, Gate } from "../../infra/config/documents.ts";
import { normal } from "../logic/documents/wording.ts";

const ID_WEIGHTS = [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2];

/** ISO 7064 MOD 11-2, which tells a resident's number from an order number of the same length. */
function hasCheckDigit(found: string): boolean {
  const digits = bare(found);
  const sum = ID_WEIGHTS.reduce((total, weight, at) => total + weight * Number(digits[at]), 0);
  return "10x98765432"[sum % 11] === digits[17];
}

/** Not part of a longer number, a decimal fraction or a code. */
function alone(...forms: RegExp[]): RegExp {
  return new RegExp(`(?<![\\dA-Za-z]|\\d\\.)(?:${forms.map(({ source }) => source).join("|")})(?![\\dA-Za-z])`, "g");
}

const KINDS: { what: string; pattern: RegExp; isReal?(found: string): boolean }[] = [
  {
    what: "an e-mail address",
    pattern: /[\w.%+-]{1,64}@(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}/gi,
    isReal: (found) => !/\.(png|jpe?g|gif|svg|webp|avif)$/i.test(found),
  },
  {
    what: "a Chinese id number",
    pattern: alone(/[1-9]\d{5}[ -]?(?:19|20)\d{6}[ -]?\d{3}[\dXx]/),
    isReal: hasCheckDigit,
  },
  {
    what: "a phone number",
    pattern: alone(
      /(?:(?:\+|00)?86[ -]?)?1[3-9]\d[ .-]?\d{4}[ .-]?\d{4}/,
      /(?:\(0\d{2,3}\) ?|0\d{2,3}[ -])\d{3,4}[ -]?\d{4}/,
      /\+[1-9](?:[ ()-]{0,2}\d){8,14}/,
      /(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[.-]\d{4}/,
    ),
  },
];

function bare(text: string): string {
  return normal(text)
    .toLowerCase()
    .replace(/[ ()-]/g, "");
}

/** It reads the Markdown, where an address can sit in a link, and the text, where markup can no longer split a number. */
export function personalData({ severity, allow }: DocumentSettings["personalData"]): Gate {
  const allowed = new Set(allow.map(bare));
  const holds = (text: string, { pattern, isReal }: (typeof KINDS)[number]): boolean =>
    (text.match(pattern) ?? []).some((found) => !allowed.has(bare(found)) && (isReal?.(found) ?? true));
  return {
    name: "personalData",
    severity,
    run: ({ blocks }) => ({
      findings: blocks.flatMap(({ id, markdown, text }) => {
        const both = normal(`${markdown}\n${text}`).replace(/\p{Pd}/gu, "-");
        // A finding goes into logs and prompts, so it does not quote what it found.
        return KINDS.filter((kind) => holds(both, kind)).map(({ what }) => ({
          that: "the text has no personal data",
          message: `It has ${what}. Remove it.`,
          block: id,
        }));
      }),
    }),
  };
}
