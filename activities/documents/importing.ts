/** A file that somebody brings, as the Markdown of a new document. */
import type { RunJob } from "../../infra/conversion/jobs.ts";
import { charsetOf, decodeText } from "../../workflows/contract/decode.ts";
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import { kindOf, type NamedFile } from "../../workflows/contract/file-kinds.ts";
import { markdownOf, type Piece, piecesOf } from "../logic/documents/markdown.ts";

const MARKDOWN_NAME = /\.(md|markdown|mdown|txt)$/i;
/** Rows as the readers of Word and HTML write them, without the rule under the first that Markdown needs. */
const ROWS = /^(?:\|.*\|(?:\n|$))+/gm;

function withRules(text: string): string {
  return text.replace(ROWS, (rows) => {
    const [head = "", ...others] = rows.split("\n");
    const columns = head.split(/(?<!\\)\|/).length - 2;
    return [head, `|${" --- |".repeat(columns)}`, ...others].join("\n");
  });
}

async function textIn(runJob: RunJob, file: NamedFile): Promise<string> {
  if (MARKDOWN_NAME.test(file.name)) return decodeText(file.bytes, charsetOf(file.mediaType));
  if (["word", "html"].includes(kindOf(file) ?? "")) return withRules(await runJob("markdown", file));
  throw new StepwellError("INVALID_INPUT", "it must be Markdown (.md), text (.txt), Word (.docx) or HTML");
}

/** A text without a heading gets its file's name for one, since a document is listed and found by its title. */
function titled(pieces: Piece[], name: string): Piece[] {
  if (pieces.some(({ type }) => type === "heading")) return pieces;
  const title = name.replace(/\.\w+$/, "").replace(/[\\`*_[\]<>&#~$]/g, "\\$&");
  return pieces.toSpliced(pieces[0]?.type === "frontMatter" ? 1 : 0, 0, { type: "heading", markdown: `# ${title}` });
}

export async function markdownIn(runJob: RunJob, file: NamedFile, maxBytes: number): Promise<string> {
  try {
    const text = await textIn(runJob, file);
    if (text.trim() === "") throw new StepwellError("INVALID_INPUT", "it has no text");
    if (Buffer.byteLength(text) > maxBytes)
      throw new StepwellError("TOO_LARGE", `a document's text may have ${maxBytes} bytes at most`);
    return markdownOf(titled(piecesOf(text), file.name));
  } catch (error) {
    if (!hasCode(error, "INVALID_INPUT", "TOO_LARGE")) throw error;
    throw new StepwellError(error.code, `"${file.name}" cannot be imported: ${error.message}.`);
  }
}
