/**
 * Signatures over starts and commands. One reads `v1.EXPIRY.HMAC`, with the expiry in epoch seconds. The workflow only
 * makes digests: keys stay with the signer and the storage workers. Other languages make the same bytes, and
 * client/languages/wire/vectors holds them to it.
 */
import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { StepwellError } from "./errors.ts";
import { hashOf } from "./hash.ts";
import { canonicalJson, withoutNulls } from "./json.ts";

/** What a signature vouches for, besides the tenant, the instance's id and its own expiry. */
export interface Claim {
  /** A command's name, "start" or "schedule". */
  action: string;
  /** Of the whole argument, with its `actor` and `commandId`. */
  digest: string;
}

export interface Proof extends Claim {
  signature?: string | undefined;
  /** When the instance received it, in epoch milliseconds. */
  at: number;
}

type Addressee = { tenant: string; id: string };

/** The same however a client has ordered the keys, and whether it sends null or leaves an argument out. */
export function claimOf(action: string, argument: object): Claim {
  const text = canonicalJson(withoutNulls({ ...argument, signature: undefined }));
  return { action, digest: bytesToHex(sha256(encode(text))) };
}

/** Tells a repeat of a command from another one that has the same `commandId`. */
export function commandDigest(name: string, argument: object): string {
  return `${name} ${claimOf(name, { ...argument, onlyIfNamed: undefined }).digest.slice(0, 16)}`;
}

export function usedCommandId(commandId: string): { ok: false; code: string; message: string } {
  const message = `The commandId "${commandId}" was used for another command. Give this one an id of its own.`;
  return { ok: false, code: "INVALID_COMMAND", message };
}

function encode(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

export function sign(key: string, { tenant, id }: Addressee, { action, digest }: Claim, expiresAtMs: number): string {
  const expiry = Math.floor(expiresAtMs / 1000);
  const mac = hmac(sha256, encode(key), encode(canonicalJson([tenant, id, action, digest, expiry])));
  return `v1.${expiry}.${bytesToHex(mac)}`;
}

/** Throws `FORBIDDEN`, unless there are no keys or one of them has made the signature. */
export function verify(keys: readonly string[], addressee: Addressee, proof: Proof): void {
  if (keys.length === 0) return;
  const what = proof.action === "start" ? "start" : "command";
  if (proof.signature === undefined) {
    throw new StepwellError("FORBIDDEN", `A ${what} must be signed here. Send it through the HTTP API.`);
  }
  const expiresAt = 1000 * Number(/^v1\.(\d{1,12})\./.exec(proof.signature)?.[1] ?? 0);
  // Comparing hashes tells nothing of how much of a guess was right.
  const given = hashOf(proof.signature);
  if (!keys.some((key) => hashOf(sign(key, addressee, proof, expiresAt)) === given)) {
    throw new StepwellError("FORBIDDEN", `The signature does not fit this ${what}.`);
  }
  if (expiresAt < proof.at) throw new StepwellError("FORBIDDEN", `The signature of this ${what} has expired.`);
}
