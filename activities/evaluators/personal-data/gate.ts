import type { DocumentSettings, Gate } from "../../../infra/config/documents.ts";
import { normal } from "../../logic/documents/wording.ts";
import { hasEmailAddress } from "./email-addresses.ts";
import { hasChineseId } from "./id-numbers.ts";
import { phoneNumberFinder } from "./phone-numbers.ts";

/** A report shows no more than these, so the rest of a long list of contacts need not be read. */
const ENOUGH_FINDINGS = 50;

/** It reads the Markdown, where an address can sit in a link, and the text, where markup can no longer split a number. */
export function personalData({ severity, allow, countries }: DocumentSettings["personalData"]): Gate {
  const allowed = new Set(allow.map(bare));
  const isAllowed = (found: string): boolean => allowed.has(bare(found));
  const kinds: Record<string, (text: string) => boolean> = {
    "an e-mail address": (text) => hasEmailAddress(text, isAllowed),
    "a Chinese id number": (text) => hasChineseId(text, isAllowed),
    "a phone number": phoneNumberFinder(countries, allow.map(plain)),
  };
  return {
    name: "personalData",
    severity,
    run: ({ blocks }) => {
      const findings: { that: string; message: string; block: string }[] = [];
      for (const { id, type, markdown, text } of blocks) {
        // A line break inside a paragraph is shown as a space.
        const shown = type === "paragraph" || type === "blockquote" ? text.replaceAll("\n", " ") : text;
        const forms = [...new Set([markdown, text, shown])].map(plain);
        for (const [what, isIn] of Object.entries(kinds)) {
          // A finding goes into logs and prompts, so it does not quote what it found.
          if (forms.some(isIn))
            findings.push({ that: "the text has no personal data", message: `It has ${what}. Remove it.`, block: id });
        }
        if (findings.length >= ENOUGH_FINDINGS) break;
      }
      return { findings };
    },
  };
}

function plain(text: string): string {
  return normal(text).replace(/[\p{Pd}\u2212]/gu, "-");
}

function bare(text: string): string {
  return plain(text)
    .toLowerCase()
    .replace(/[ ()-]/g, "");
}
