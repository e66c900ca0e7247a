/** The built-in pack `files`. It reaches only the working files that the node's own path has made. */
import { z } from "zod";
import { decodeText } from "../../workflows/contract/decode.ts";
import { defineTool, type Tool } from "./tool.ts";

const PAGE_CHARS = 20_000;
const LISTED_FILES = 500;

const listFiles = defineTool({
  name: "listFiles",
  description: "Lists the working files.",
  input: z.object({ prefix: z.string().default("") }),
  risk: "read",
  async run({ prefix }, { files }) {
    const found = (await files.list()).filter(({ name }) => name.startsWith(prefix));
    return {
      files: found.slice(0, LISTED_FILES).map(({ name, file }) => ({ name, bytes: file.size })),
      total: found.length,
    };
  },
});

const readFile = defineTool({
  name: "readFile",
  description: "Reads a working file as text.",
  input: z.object({ name: z.string(), offset: z.int().min(0).default(0) }),
  risk: "read",
  async run({ name, offset }, { files }) {
    const text = decodeText(await files.read(name));
    // No character is cut in two.
    const end = offset + PAGE_CHARS + Number((text.codePointAt(offset + PAGE_CHARS - 1) ?? 0) > 0xffff);
    return { text: text.slice(offset, end), ...(end < text.length && { nextOffset: end }) };
  },
});

const writeFile = defineTool({
  name: "writeFile",
  description: "Writes a working file, which later steps can read.",
  input: z.object({ name: z.string(), text: z.string() }),
  idempotent: true,
  // A send-back restores the working files by itself.
  compensate: "none",
  run: ({ name, text }, { files }) => files.write(name, text),
});

export const FILE_TOOLS: Tool<unknown>[] = [listFiles, readFile, writeFile];
