import { expect, test } from "vitest";
import { charsetOf, decodeText } from "../../workflows/contract/decode.ts";

const latin = (text) => Buffer.from(text, "latin1");
const utf16 = (text) => Buffer.from(text, "utf16le");

test.each([
  ["UTF-8", Buffer.from("Müller €"), "text/csv"],
  ["a declared charset", latin("Müller \x80"), 'text/csv; Charset="Windows-1252"'],
  ["a UTF-8 mark against the charset", Buffer.from("\ufeffMüller €"), "text/csv; charset=gbk"],
  ["a UTF-16 mark against the charset", utf16("\ufeffMüller €"), "text/csv; charset=utf-8"],
  ["a big-endian mark", utf16("\ufeffMüller €").swap16(), "text/csv"],
  ["UTF-16 that is declared and has no mark", utf16("Müller €"), "text/csv;charset=utf-16le"],
])("text is read by %s", (_, bytes, mediaType) => {
  expect(decodeText(bytes, charsetOf(mediaType))).toBe("Müller €");
});

test.each([
  [latin("name\nMüller"), undefined, "line 2 is not valid UTF-8"],
  [utf16("name"), undefined, "line 1 has a NUL character, as in UTF-16 without a byte order mark"],
  [latin("name"), "ebcdic", 'the encoding "ebcdic" is not known'],
  [latin("name"), "iso-2022-cn", 'the encoding "iso-2022-cn" is not known'],
])("no encoding is guessed: %#", (bytes, charset, cause) => {
  expect(() => decodeText(bytes, charset)).toThrow(
    expect.objectContaining({ code: "INVALID_INPUT", message: `${cause}. Save the file as UTF-8` }),
  );
});

test("only the start of a file may end inside a character", () => {
  const cut = Buffer.from("住宿").subarray(0, 4);
  expect(decodeText(cut, undefined, { isCut: true })).toBe("住");
  expect(() => decodeText(cut)).toThrow("not valid UTF-8");
});
