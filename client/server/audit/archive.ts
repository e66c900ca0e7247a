/** A ZIP file that is written only as fast as it is read, and that ends with the hashes of all its entries. */
import { createHash } from "node:crypto";
import { type PassThrough, Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { ZipFile } from "yazl";

type Chunk = string | Uint8Array;

export interface Entry {
  path: string;
  content: Iterable<Chunk> | AsyncIterable<Chunk>;
}

/**
 * The next entry is asked for once the one before has been written whole. If anything throws, the stream fails before
 * the ZIP's directory is written, so a part can never be taken for the whole.
 */
export function zipOf(entries: AsyncIterable<Entry>): Readable {
  const zip = new ZipFile();
  const output = zip.outputStream as PassThrough;
  const closed = new AbortController();
  output.once("close", () => closed.abort());

  async function add({ path, content }: Entry): Promise<string> {
    const hash = createHash("sha256");
    async function* hashed(): AsyncGenerator<Uint8Array> {
      for await (const chunk of content) {
        const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
        hash.update(bytes);
        yield bytes;
      }
    }
    const source = Readable.from(hashed(), { objectMode: false });
    zip.addReadStream(source, path, { mode: 0o100644 });
    await finished(source, { signal: closed.signal }).finally(() => source.destroy());
    return `${hash.digest("hex")}  ${path}\n`;
  }

  async function write(): Promise<void> {
    const sums: string[] = [];
    for await (const entry of entries) sums.push(await add(entry));
    await add({ path: "SHA256SUMS", content: sums });
    zip.end();
  }

  zip.on("error", (error) => output.destroy(error));
  write().catch((error) => output.destroy(error));
  return output;
}
