/** A value in a few words, for a row of a list. */
import { isValueRef } from "../../workflows/contract/files.ts";
import { isObject, type Json } from "../../workflows/contract/json.ts";
import { excerpt } from "../../workflows/contract/text.ts";

const MOST = { parts: 3, chars: 120 };
/** Two parts of this length tell one instance from another. */
const ENOUGH_CHARS = 15;
/** Fields that usually say what the whole is about. */
const NAMING = /^(title|subject|name|purpose|summary|request|question|topic|description|标题|主题|名称|事由)$/i;
const SECRET = /password|passphrase|secret|token$|api_?key|密码/i;

/** The texts and numbers in a value, those nearest the top first. Of a file, its name. */
function* partsOf(whole: Json): Generator<string> {
  const queue = [whole];
  for (const value of queue) {
    if (typeof value === "string" || typeof value === "number") yield String(value);
    else if (Array.isArray(value)) queue.push(...value.slice(0, MOST.parts));
    else if (isObject(value) && typeof value.$file === "string") {
      if (!isValueRef(value)) queue.push(value.$file.split("/").at(-1) ?? "");
    } else if (isObject(value)) {
      const fields = Object.entries(value).filter(([key]) => !SECRET.test(key));
      const rank = (key: string): number => (NAMING.test(key) ? 0 : 1);
      for (const [, field] of fields.sort(([a], [b]) => rank(a) - rank(b))) queue.push(field);
    }
  }
}

/** `{ amount: 80, purpose: "Hotel in Leipzig" }` reads "Hotel in Leipzig · 80". Null if the value has no words. */
export function summaryOf(value: Json): string | null {
  const parts = new Set<string>();
  for (const part of partsOf(value)) {
    const line = part
      .trimStart()
      .slice(0, 2 * MOST.chars)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim();
    if (line) parts.add(line);
    if (parts.size === MOST.parts || (parts.size === 2 && [...parts].join("").length >= ENOUGH_CHARS)) break;
  }
  return excerpt([...parts].join(" · ").toWellFormed(), MOST.chars) || null;
}
