/** All the bytes of a stream. It stops reading, and throws `tooLarge()`, as soon as there are more than `mostBytes`. */
export async function readAtMost(
  stream: AsyncIterable<Uint8Array> | null | undefined,
  mostBytes: number,
  tooLarge: () => Error,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream ?? []) {
    size += chunk.length;
    if (size > mostBytes) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
