import type { DocumentPaging } from "../../workflows/contract/documents.ts";
import type { Page } from "../../workflows/contract/records.ts";

/** Every item of a list, until the gate's time is up. */
export async function* everyItem<Item>(
  list: (paging: DocumentPaging) => Promise<Page<Item>>,
  signal: AbortSignal,
): AsyncGenerator<Item> {
  let after: string | undefined;
  do {
    const { items, next } = await list({ after, limit: 1000 });
    for (const item of items) {
      signal.throwIfAborted();
      yield item;
    }
    after = next ?? undefined;
  } while (after !== undefined);
}
