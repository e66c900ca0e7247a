/** Encrypts what goes through Temporal, with AES-256-GCM. Each payload names its key, so keys can be replaced. */
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import type { Payload, PayloadCodec } from "@temporalio/common";
import { StepwellError } from "../../workflows/contract/errors.ts";

const ENCODING = "binary/encrypted";
const CIPHER = "aes-256-gcm";
const [SALT_BYTES, NONCE_BYTES, TAG_BYTES] = [16, 12, 16];

type Plain = { metadata: Record<string, Uint8Array>; data: Uint8Array };

function derived(secret: string, salt: Uint8Array | string, purpose: string, bytes: number): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, salt, `stepwell ${purpose}`, bytes));
}

/** Each payload has a key and a nonce of its own, so there is no count of payloads after which a secret is worn out. */
function keyAndNonce(secret: string, salt: Uint8Array): [Buffer, Buffer] {
  const bytes = derived(secret, salt, "payload", 32 + NONCE_BYTES);
  return [bytes.subarray(0, 32), bytes.subarray(32)];
}

function textOf(bytes: Uint8Array | null | undefined): string {
  return Buffer.from(bytes ?? []).toString();
}

export function metadataAsJson({ metadata }: Payload): Record<string, string> {
  return Object.fromEntries(
    Object.entries(metadata ?? {}).map(([name, value]) => [name, Buffer.from(value).toString("base64")]),
  );
}

export function metadataFromJson(metadata: Record<string, string>): Plain["metadata"] {
  return Object.fromEntries(Object.entries(metadata).map(([name, value]) => [name, Buffer.from(value, "base64")]));
}

/** The first key encrypts, and any decrypts. A payload that is not encrypted is taken as it is. */
export class PayloadCipher implements PayloadCodec {
  readonly #secrets: Map<string, string>;
  readonly #writer: "client" | "worker";

  constructor(keys: readonly string[], writer: "client" | "worker" = "client") {
    this.#secrets = new Map(keys.map((key) => [derived(key, "", "key id", 8).toString("hex"), key]));
    this.#writer = writer;
  }

  async encode(payloads: Payload[]): Promise<Payload[]> {
    const [[id, secret] = ["", ""]] = this.#secrets;
    const names = { encoding: ENCODING, "encryption-key-id": id, writer: this.#writer };
    const metadata = Object.fromEntries(Object.entries(names).map(([name, value]) => [name, Buffer.from(value)]));
    return payloads.map((payload) => {
      const salt = randomBytes(SALT_BYTES);
      const cipher = createCipheriv(CIPHER, ...keyAndNonce(secret, salt));
      const head = cipher.update(`${JSON.stringify(metadataAsJson(payload))}\n`);
      const body = cipher.update(payload.data ?? new Uint8Array());
      return { metadata, data: Buffer.concat([salt, head, body, cipher.final(), cipher.getAuthTag()]) };
    });
  }

  async decode(payloads: Payload[]): Promise<Payload[]> {
    return payloads.map((payload) => {
      if (textOf(payload.metadata?.encoding) !== ENCODING) return payload;
      try {
        return this.#open(payload);
      } catch (error) {
        // What a caller sent with a wrong key must not wedge the instance: left as it is, it becomes a refusal. What a
        // worker wrote is the instance's own state, which has to wait for a worker that has the key.
        if (this.#writer === "worker" && textOf(payload.metadata?.writer) !== "worker") return payload;
        throw error;
      }
    });
  }

  #open({ metadata, data }: Payload): Plain {
    const id = textOf(metadata?.["encryption-key-id"]);
    const secret = this.#secrets.get(id);
    if (secret === undefined) {
      throw new StepwellError(
        "INVALID_CONFIG",
        `A payload is encrypted with the key ${JSON.stringify(id.slice(0, 16))}, which is not among those of encryptionKey.`,
      );
    }
    const sealed = Buffer.from(data ?? []);
    try {
      const [key, nonce] = keyAndNonce(secret, sealed.subarray(0, SALT_BYTES));
      const cipher = createDecipheriv(CIPHER, key, nonce, { authTagLength: TAG_BYTES });
      cipher.setAuthTag(sealed.subarray(-TAG_BYTES));
      const plain = Buffer.concat([cipher.update(sealed.subarray(SALT_BYTES, -TAG_BYTES)), cipher.final()]);
      const end = plain.indexOf("\n");
      return { metadata: metadataFromJson(JSON.parse(textOf(plain.subarray(0, end)))), data: plain.subarray(end + 1) };
    } catch {
      throw new StepwellError("DAMAGED", "An encrypted payload has been changed, and cannot be read.");
    }
  }
}
