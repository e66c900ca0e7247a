/** Names inside a bundle. Ids and file names come from users, so none is used as it is. */

const NAME_BYTES = 100;

/**
 * One path segment that is valid on every system, whatever `given` holds. The number makes it unique, also where case
 * is ignored, and keeps it from being `..` or a device such as `CON`. A long name keeps its end, which has the extension.
 */
export function entryName(number: number, given: string): string {
  const plain = given
    .normalize("NFC")
    .replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "_")
    .replace(/\.+/g, ".");
  const characters = [...plain].slice(-NAME_BYTES);
  while (Buffer.byteLength(characters.join("")) > NAME_BYTES) characters.shift();
  return `${number}-${characters.join("").replace(/\.$/, "_")}`;
}
