import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { PAYLOAD_PART, type Receipt, type SignatureScheme } from "../../workflows/contract/deliveries.ts";
import { type Failure, hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import type { Json } from "../../workflows/contract/json.ts";
import { signedHeaders } from "./delivery-signature.ts";

/** The waits between attempts. */
const WAIT_MS = [500, 2000];

export interface Delivery {
  secret: string;
  /** As in the trigger. Default: "standard". */
  signature?: SignatureScheme | undefined;
  /** Under "standard", the same id again does nothing twice. Default: a random one. */
  id?: string | undefined;
  body: Json;
  /** Each is sent in the field that it names, by default `files[]`. With any, `body` must be an object. */
  files?: { name: string; bytes: Uint8Array; mediaType?: string; field?: string }[] | undefined;
}

/** Signs a delivery and posts it to a trigger's URL. It tries a passing fault twice more, and throws a refusal. */
export async function deliver(url: string, delivery: Delivery): Promise<Receipt> {
  const { secret, signature = "standard", id = `msg_${randomUUID()}` } = delivery;
  const encoded = encode(delivery);
  const type = encoded.headers.get("content-type") ?? "";
  const body = new Uint8Array(await encoded.arrayBuffer());
  for (let attempt = 0; ; attempt++) {
    try {
      return await post(url, { "content-type": type, ...signedHeaders(signature, secret, id, body) }, body);
    } catch (error) {
      if (attempt >= WAIT_MS.length || !hasCode(error, "UNAVAILABLE", "BUSY")) throw error;
      await delay(WAIT_MS[attempt]);
    }
  }
}

function encode({ body, files = [] }: Delivery): Response {
  if (files.length === 0) return Response.json(body);
  const form = new FormData();
  form.append(PAYLOAD_PART, JSON.stringify(body));
  for (const { name, bytes, mediaType, field = "files[]" } of files)
    form.append(field, new Blob([bytes], { type: mediaType }), name);
  return new Response(form);
}

async function post(url: string, headers: Record<string, string>, body: Uint8Array): Promise<Receipt> {
  const { origin } = new URL(url);
  const response = await fetch(url, { method: "POST", headers, body, redirect: "manual" }).catch((cause) => {
    throw new StepwellError("UNAVAILABLE", `The HTTP server at ${origin} cannot be reached.`, { cause });
  });
  const answer = (await response.json().catch(() => null)) as (Receipt & Partial<Failure>) | null;
  if (response.ok && answer?.outcome) return answer;
  throw new StepwellError(
    answer?.code ?? "UNAVAILABLE",
    answer?.message ?? `${origin} answered ${response.status}, and not as a trigger does.`,
  );
}
