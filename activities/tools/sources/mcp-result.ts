/** What an MCP tool returned, as a tool's result. */
import type { CallToolResult } from "@modelcontextprotocol/client";
import type { WorkingFiles } from "../../../infra/config/tool.ts";
import { inexactNumbers } from "../../../workflows/contract/exact-numbers.ts";
import type { FileRef } from "../../../workflows/contract/files.ts";
import { isObject, type Json } from "../../../workflows/contract/json.ts";
import { unquoted } from "../../logic/answers/read-json.ts";
import { keepFile } from "./keep-file.ts";

type Part = CallToolResult["content"][number];

function binaryIn(part: Part): { base64: string; mediaType: string | undefined } | undefined {
  if (part.type === "image" || part.type === "audio") return { base64: part.data, mediaType: part.mimeType };
  if (part.type !== "resource" || !("blob" in part.resource)) return undefined;
  return { base64: part.resource.blob, mediaType: part.resource.mimeType };
}

export function textOf({ content = [] }: CallToolResult): string {
  const readable = content.filter((part) => !binaryIn(part));
  return readable.map((part) => (part.type === "text" ? part.text : JSON.stringify(part))).join("\n");
}

/** Images, sound and other bytes become working files, and the result lists them under `files`. */
export async function resultOf(reply: CallToolResult, tool: string, working: WorkingFiles): Promise<unknown> {
  const files: FileRef[] = [];
  for (const { base64, mediaType } of (reply.content ?? []).flatMap((part) => binaryIn(part) ?? []))
    files.push(await keepFile(working, tool, Buffer.from(base64, "base64"), mediaType));
  const text = textOf(reply);
  const structured = reply.structuredContent as Json | undefined;
  if (structured === undefined) return files.length > 0 ? { text, files } : text;
  // The library has rounded any long id. By the protocol, the text should hold the same JSON.
  const exact = (inexactNumbers(structured).length > 0 ? unquoted(text) : undefined) ?? structured;
  if (files.length === 0) return exact;
  return isObject(exact) ? { files, ...exact } : { value: exact, files };
}
