import { readFileSync } from "node:fs";
import { decodeText } from "../../client/index.ts";
import { refusal } from "./refusal.ts";

/** Whatever goes wrong, also in `read`, is refused with the file's name. */
export function valueIn<Value>(file: string, read: (text: string) => Value): Value {
  try {
    return read(decodeText(readFileSync(file)));
  } catch (error) {
    throw refusal("INVALID_INPUT", `${file} cannot be read: ${error instanceof Error ? error.message : error}`);
  }
}
