import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { canonicalJson, isObject, mapValues } from "./json.ts";

/** The SHA-256 of a value's JSON, in hex. Key order counts. Runs in the workflow sandbox, which has no `crypto`. */
export function hashOf(value: unknown): string {
  return bytesToHex(sha256(new TextEncoder().encode(JSON.stringify(value))));
}

/** A short hash that is the same for the same content: keys may be in any order, and a file may be in any folder. */
export function fingerprint(value: unknown): string {
  return hashOf(canonicalJson(withoutFolders(value))).slice(0, 24);
}

function withoutFolders(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutFolders);
  if (!isObject(value)) return value;
  const { $file, sha256: content } = value;
  if (typeof $file !== "string" || typeof content !== "string") return mapValues(value, withoutFolders);
  return { ...value, $file: $file.replace(/^\/process-inst\/[^/]+\/(activities\/\d+\/)?/, "") };
}
