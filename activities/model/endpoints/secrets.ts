/** The key and the secret headers of one request. A provider may quote them, so they are cut from all that it says. */
import { messageOf } from "../../../workflows/contract/errors.ts";
import { fitsInHeader } from "../../http-headers.ts";
import type { Endpoint } from "./endpoint.ts";

const SECRET_HEADER = /key|token|secret|password|auth|credential|cookie|signature/i;
/** In an answer, a shorter one could also be an ordinary word. */
const LEAST_IN_ANSWER = 16;

/** The key function failed, so no request was made. */
export class KeyUnavailable extends Error {}

export class Secrets {
  readonly #endpoint: Endpoint;
  readonly #values: string[];

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#values = Object.entries(endpoint.headers)
      .filter(([name, value]) => value !== "" && SECRET_HEADER.test(name))
      .map(([, value]) => value.replace(/^(Bearer|Basic) /i, ""));
  }

  /** Calls the key function, if the model has one. */
  async key(): Promise<string | undefined> {
    const { apiKey } = this.#endpoint;
    const key = typeof apiKey === "function" ? await fetched(apiKey) : apiKey;
    if (key) this.#values.unshift(key);
    return key;
  }

  outOfError(text: string): string {
    // A short one is replaced only where it stands alone, or ordinary words would be garbled.
    return this.#without(text, 8).replace(/[\w-]+/g, (word) => (this.#values.includes(word) ? "[secret]" : word));
  }

  outOfAnswer(text: string): string {
    return this.#without(text, LEAST_IN_ANSWER);
  }

  #without(text: string, leastLength: number): string {
    const long = this.#values.filter(({ length }) => length >= leastLength);
    return long.reduce((clean, secret) => clean.replaceAll(secret, "[secret]"), text);
  }
}

async function fetched(apiKey: () => unknown): Promise<string> {
  let key: unknown;
  try {
    key = await apiKey();
  } catch (error) {
    throw new KeyUnavailable(messageOf(error));
  }
  if (typeof key === "string" && key.trim() && fitsInHeader(key.trim())) return key.trim();
  throw new KeyUnavailable("it must give a string that is not empty, and that an HTTP header can carry");
}
