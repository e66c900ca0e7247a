/** Reads responses, up to a limit. */

import { charsetOf, decodeText } from "../../../workflows/contract/decode.ts";
import { readAtMost } from "../../files/read-at-most.ts";

const TEXT_BYTES = 256 * 1024;

export function bytesOf({ body }: Response, mostBytes: number): Promise<Buffer> {
  return readAtMost(body, mostBytes, () => new RangeError(`it has more than ${mostBytes} bytes`));
}

/** A short answer, such as an error's. Empty if it cannot be read. */
export function shortTextOf(response: Response): Promise<string> {
  return bytesOf(response, TEXT_BYTES)
    .then((bytes) => decodeText(bytes, charsetOf(response.headers.get("content-type") ?? "")))
    .catch(() => "");
}
