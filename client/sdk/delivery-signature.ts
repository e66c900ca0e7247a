/** Makes and checks the signatures of webhook deliveries. */
import { createHmac, timingSafeEqual } from "node:crypto";
import type { HmacHeader, SignatureScheme } from "../../workflows/contract/deliveries.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";

const TOLERANCE_MINUTES = 5;
const GITHUB: HmacHeader = { header: "x-hub-signature-256", prefix: "sha256=" };

/** What is signed together with the body, as far as the scheme has it. */
interface Stamp {
  id?: string;
  timestamp?: string;
}

interface Format extends Pick<HmacHeader, "algorithm"> {
  encoding: "hex" | "base64";
  keysOf?(secret: string): (string | Buffer)[];
  write(stamp: Required<Stamp>, ...signatures: string[]): Record<string, string>;
  /** `header` throws for one that is missing. */
  read(header: (name: string) => string): Stamp & { signatures: string[] };
}

function afterPrefix(prefix: string, items: string[]): string[] {
  return items.flatMap((item) => (item.trim().startsWith(prefix) ? item.trim().slice(prefix.length) : []));
}

/**
 * The keys that a secret may stand for. Standard Webhooks' libraries decode one without `whsec_` as base64 too, unless
 * they are told that it is raw, so it counts both ways.
 */
function standardKeysOf(secret: string): (string | Buffer)[] {
  if (secret.startsWith("whsec_")) return [Buffer.from(secret.slice("whsec_".length), "base64")];
  return /^[A-Za-z0-9+/]{22,}=*$/.test(secret) ? [secret, Buffer.from(secret, "base64")] : [secret];
}

const STANDARD: Format = {
  encoding: "base64",
  keysOf: standardKeysOf,
  write: ({ id, timestamp }, ...signatures) => ({
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": signatures.map((signature) => `v1,${signature}`).join(" "),
  }),
  read: (header) => ({
    signatures: afterPrefix("v1,", header("webhook-signature").split(" ")),
    id: header("webhook-id"),
    timestamp: header("webhook-timestamp"),
  }),
};

/** Stripe's secrets begin with `whsec_` too, but are used as they are. */
const STRIPE: Format = {
  encoding: "hex",
  write: ({ timestamp }, signature) => ({ "stripe-signature": `t=${timestamp},v1=${signature}` }),
  read(header) {
    const items = header("stripe-signature").split(",");
    return { signatures: afterPrefix("v1=", items), timestamp: afterPrefix("t=", items)[0] ?? "" };
  },
};

function formatOf(scheme: SignatureScheme): Format {
  if (scheme === "standard") return STANDARD;
  if (scheme === "stripe") return STRIPE;
  const {
    header: name,
    prefix = "",
    encoding = "hex",
    algorithm,
    timestampHeader,
  } = scheme === "github" ? GITHUB : scheme;
  return {
    encoding,
    algorithm,
    write: ({ timestamp }, signature) => ({
      [name]: prefix + signature,
      ...(timestampHeader && { [timestampHeader]: timestamp }),
    }),
    read: (header) => ({
      signatures: afterPrefix(prefix, [header(name)]),
      ...(timestampHeader && { timestamp: header(timestampHeader) }),
    }),
  };
}

function macOf(format: Format, key: string | Buffer, { id, timestamp }: Stamp, body: Uint8Array): Buffer {
  const hmac = createHmac(format.algorithm ?? "sha256", key);
  for (const part of [id, timestamp]) if (part !== undefined) hmac.update(`${part}.`);
  return hmac.update(body).digest();
}

export function signedHeaders(
  scheme: SignatureScheme,
  secret: string,
  id: string,
  body: Uint8Array,
): Record<string, string> {
  const format = formatOf(scheme);
  const stamp = { id, timestamp: String(Math.floor(Date.now() / 1000)) };
  // Reading the headers back leaves that part of the stamp which this scheme signs.
  const unsigned = format.write(stamp, "");
  const signed = format.read((name) => unsigned[name] ?? "");
  const signatureBy = (key: string | Buffer): string => macOf(format, key, signed, body).toString(format.encoding);
  return format.write(stamp, ...(format.keysOf?.(secret) ?? [secret]).map(signatureBy));
}

export interface Signed {
  /** The delivery's id, if the scheme signs one. */
  id: string | undefined;
  /** Throws `UNAUTHENTICATED`, unless one of the secrets has signed this body. */
  verify(secrets: readonly string[], body: Uint8Array): void;
}

/** Throws `UNAUTHENTICATED` for all that the headers alone can show, so that such a body need not be read. */
export function readSignature(scheme: SignatureScheme, headers: Headers): Signed {
  const format = formatOf(scheme);
  const { signatures, ...stamp } = format.read(
    (name) => headers.get(name) || refuse(`A delivery must be signed, and this one has no header ${name}.`),
  );
  if (stamp.timestamp !== undefined && !(Math.abs(Date.now() - msOf(stamp.timestamp)) <= TOLERANCE_MINUTES * 60_000))
    refuse(`The delivery's timestamp is not within ${TOLERANCE_MINUTES} minutes of now. Sign each attempt anew.`);
  const given = signatures.map((signature) => Buffer.from(signature, format.encoding));
  return {
    id: stamp.id,
    verify(secrets, body) {
      const fits = (mac: Buffer): boolean =>
        given.some((one) => one.length === mac.length && timingSafeEqual(one, mac));
      const keys = secrets.flatMap((secret) => format.keysOf?.(secret) ?? secret);
      if (!keys.some((key) => fits(macOf(format, key, stamp, body))))
        refuse("The signature does not fit. Check the secret, and sign the very bytes that are sent.");
    },
  };
}

/** Epoch seconds, epoch milliseconds or ISO 8601. Anything else gives NaN. */
function msOf(timestamp: string): number {
  if (/^\d+$/.test(timestamp)) return Number(timestamp) * (timestamp.length < 13 ? 1000 : 1);
  return /^\d{4}-\d\d-\d\dT/.test(timestamp) ? Date.parse(timestamp) : Number.NaN;
}

function refuse(why: string): never {
  throw new StepwellError("UNAUTHENTICATED", why);
}
