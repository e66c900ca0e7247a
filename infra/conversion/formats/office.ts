/** What Word and Excel files share: each is a zip archive of XML parts. */
import { unzipSync } from "fflate";
import { SaxesParser } from "saxes";
import { decodeText } from "../../../workflows/contract/decode.ts";
import { type ConversionLimits, MIB, tooLarge } from "../limits.ts";
import { damaged, encrypted, unreadable } from "./refusal.ts";

/** Office 97-2003 files start with this, and so does a newer one that has a password. */
const COMPOUND_FILE = Buffer.from("d0cf11e0a1b11ae1", "hex");
const ENCRYPTED_STREAM = Buffer.from("EncryptedPackage", "utf16le");

/**
 * Refuses what is no archive, and one that says that it unpacks to too much, before any of it is unpacked. One that
 * understates its size meets the limit on memory.
 */
export function checkArchive(bytes: Uint8Array, kind: string, { unpackedBytes }: ConversionLimits): void {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (file.subarray(0, COMPOUND_FILE.length).equals(COMPOUND_FILE)) {
    if (file.includes(ENCRYPTED_STREAM)) throw encrypted();
    throw unreadable(`it is in the format of Office 97-2003. Save it as ${kind}`);
  }
  let size = 0;
  try {
    unzipSync(bytes, {
      filter({ originalSize }) {
        size += originalSize;
        return false;
      },
    });
  } catch {
    throw damaged(kind);
  }
  if (size > unpackedBytes) throw tooLarge(`it unpacks to more than ${unpackedBytes / MIB} MiB`);
}

/** The XML of each part whose path matches. */
export function partsOf(bytes: Uint8Array, path: RegExp): string[] {
  return Object.values(unzipSync(bytes, { filter: ({ name }) => path.test(name) })).map((part) => decodeText(part));
}

/** The attributes of each element of this name. Names are without their prefixes. */
export function attributesOf(xml: string, element: string): Record<string, string>[] {
  const found: Record<string, string>[] = [];
  const parser = new SaxesParser({ xmlns: true });
  parser.on("opentag", ({ local, attributes }) => {
    if (local === element)
      found.push(Object.fromEntries(Object.values(attributes).map((one) => [one.local, one.value])));
  });
  parser.write(xml).close();
  return found;
}
