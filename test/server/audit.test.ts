import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { zipOf } from "../../client/server/audit/archive.ts";
import { entryName } from "../../client/server/audit/names.ts";

test.each([
  ["../../etc/passwd", "7-._._etc_passwd"],
  ["C:\\Windows\\a.txt", "7-C_Windows_a.txt"],
  ["two\nlines.", "7-two_lines_"],
  ["photo\u202egnp.exe", "7-photo_gnp.exe"],
  ["理赔 报告.pdf", "7-理赔_报告.pdf"],
  [`${"长".repeat(200)}.pdf`, `7-${"长".repeat(32)}.pdf`],
])("the name %j is %j in a bundle", (given, name) => {
  expect(entryName(7, given)).toBe(name);
});

test("any name stays one plain segment of a path", () => {
  const names = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: fc.constantFrom(..."./\\: a\0") }));
  fc.assert(fc.property(names, (given) => /^1-[^/\\:*?"<>|\s\p{C}]*(?<!\.)$/u.test(entryName(1, given))));
});

test("an archive whose source fails does not end as if it were whole", async () => {
  async function* content() {
    yield "half";
    throw new Error("The store is down");
  }
  async function* entries() {
    yield { path: "a.txt", content: content() };
  }
  await expect(buffer(zipOf(entries()))).rejects.toThrow("The store is down");
});

test("an archive stops reading its source when its reader has gone", async () => {
  const stopped = vi.fn();
  async function* entries() {
    try {
      for (let number = 0; ; number++) yield { path: `${number}.txt`, content: ["text"] };
    } finally {
      stopped();
    }
  }
  const reader = ReadableStream.from(zipOf(entries())).getReader();
  await reader.read();
  await reader.cancel();
  await vi.waitFor(() => expect(stopped).toHaveBeenCalled(), 10_000);
});
