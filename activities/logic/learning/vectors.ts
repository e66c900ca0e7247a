/** Embeddings as they are stored: a byte for each dimension, and a bit for each dimension for a first, rough search. */

export interface Packed {
  /** Base64 of signed bytes. */
  vector: string;
  /** Base64 of the signs. */
  signs: string;
}

export function pack(vector: readonly number[]): Packed {
  const largest = vector.reduce((most, part) => Math.max(most, Math.abs(part)), 0) || 1;
  const bytes = Int8Array.from(vector, (part) => Math.round((part / largest) * 127));
  const signs = Buffer.alloc(4 * Math.ceil(vector.length / 32));
  for (const [at, part] of vector.entries()) if (part > 0) signs[at >> 3] = (signs[at >> 3] ?? 0) | (1 << (at & 7));
  return { vector: Buffer.from(bytes.buffer).toString("base64"), signs: signs.toString("base64") };
}

export function unpackSigns(signs: string): Int32Array {
  return new Int32Array(Uint8Array.from(Buffer.from(signs, "base64")).buffer);
}

/** `vector` has the length 1. Undefined if the two have different dimensions, and so are of different models. */
export function cosine(vector: readonly number[], packed: string): number | undefined {
  const { buffer, byteOffset, length } = Buffer.from(packed, "base64");
  if (length !== vector.length) return undefined;
  const bytes = new Int8Array(buffer, byteOffset, length);
  let product = 0;
  let squares = 0;
  for (let at = 0; at < length; at++) {
    const part = bytes[at] ?? 0;
    product += part * (vector[at] ?? 0);
    squares += part * part;
  }
  return product / (Math.sqrt(squares) || 1);
}

/** In how many places the signs differ from those that begin at `offset` in `all`. That estimates the angle. */
export function differingSigns(signs: Int32Array, all: Int32Array, offset: number): number {
  let count = 0;
  for (let at = 0; at < signs.length; at++) {
    let bits = (signs[at] ?? 0) ^ (all[offset + at] ?? 0);
    bits -= (bits >>> 1) & 0x55555555;
    bits = (bits & 0x33333333) + ((bits >>> 2) & 0x33333333);
    count += Math.imul((bits + (bits >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
  }
  return count;
}
