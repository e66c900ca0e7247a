/** The built-in `recall`: reads or searches whatever the node may see and its prompt had no room for. */
import { resolve, type ValueStore } from "../../context/values.ts";
import { StepwellError } from "../../contract/errors.ts";
import type { Json } from "../../contract/json.ts";
import { asText, suggest } from "../../contract/text.ts";
import type { ToolSpec } from "./chat.ts";
import type { Transcript } from "./transcript.ts";

const PAGE_CHARS = 6000;
const MATCHES = 10;
const AROUND_CHARS = 150;

export const RECALL: ToolSpec = {
  name: "recall",
  description: "Reads or searches something that was shortened or left out above.",
  parameters: {
    type: "object",
    properties: {
      ref: { type: "string", description: 'Such as "result:3". Without it, everything is searched.' },
      search: { type: "string", minLength: 1, description: "Text to find." },
      offset: { type: "integer", minimum: 0, description: "The character to read from." },
    },
    additionalProperties: false,
  },
};

/** By name, how to get each thing that is within the node's view. Nothing else can be reached. */
export type View = Map<string, () => Promise<string>>;

export function viewOf(
  transcript: Transcript,
  pieces: ReadonlyMap<string, () => Promise<Json>>,
  store: ValueStore,
): View {
  const view: View = new Map([...pieces].map(([name, read]) => [name, async () => asText(await read())]));
  for (const { number, text, whole } of transcript.results.values()) {
    view.set(`result:${number}`, async () => (whole === undefined ? text : asText(await resolve(whole, store))));
  }
  return view;
}

export async function recall(
  view: View,
  { ref, search, offset = 0 }: { ref?: string; search?: string; offset?: number },
): Promise<string> {
  const read = ref === undefined ? undefined : view.get(ref);
  if (ref !== undefined && !read)
    throw new StepwellError("NOT_FOUND", `There is no "${ref}".${suggest(ref, [...view.keys()])}`);
  if (search !== undefined)
    return JSON.stringify(await find(ref !== undefined && read ? new Map([[ref, read]]) : view, search, offset));
  if (!read) throw new StepwellError("INVALID_INPUT", "Give ref, search or both.");
  const text = await read();
  const end = offset + PAGE_CHARS;
  return (
    text.slice(offset, end).toWellFormed() +
    (end < text.length ? ` [${text.length - end} more characters from offset ${end}.]` : "")
  );
}

async function find(
  view: View,
  search: string,
  from: number,
): Promise<{ ref: string; offset: number; text: string }[]> {
  const pattern = new RegExp(search.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), "gi");
  const matches: { ref: string; offset: number; text: string }[] = [];
  for (const [ref, read] of view) {
    const text = await read();
    pattern.lastIndex = from;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const offset = Math.max(0, match.index - AROUND_CHARS);
      pattern.lastIndex += AROUND_CHARS;
      if (matches.push({ ref, offset, text: text.slice(offset, pattern.lastIndex).toWellFormed() }) >= MATCHES)
        return matches;
    }
  }
  return matches;
}
