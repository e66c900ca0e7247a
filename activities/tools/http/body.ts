/** Reads responses, up to a limit. */
import { charsetOf, decodeText } from "../../../workflows/contract/decode.ts";

const TEXT_BYTES = 256 * 1024;

export async function bytesOf({ body }: Response, mostBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > mostBytes) throw new RangeError(`it has more than ${mostBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** A short answer, such as an error's. Empty if it cannot be read. */
export function shortTextOf(response: Response): Promise<string> {
  return bytesOf(response, TEXT_BYTES)
    .then((bytes) => decodeText(bytes, charsetOf(response.headers.get("content-type") ?? "")))
    .catch(() => "");
}
