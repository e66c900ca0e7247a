import type { Connection } from "@temporalio/client";

export type SearchAttributes = Record<string, "Keyword" | "KeywordList">;

/** Values of Temporal's `IndexedValueType`. */
const INDEXED_TYPES = { Keyword: 2, KeywordList: 7 } as const;

/**
 * Registers the attributes that a namespace lacks, and resolves if it can be searched by all of them. Throws until the
 * server's caches have caught up, so call it until it resolves.
 */
export async function prepareNamespace(
  connection: Connection,
  namespace: string,
  attributes: SearchAttributes,
): Promise<void> {
  const { customAttributes } = await connection.operatorService.listSearchAttributes({ namespace });
  const missing = Object.entries(attributes).filter(([name]) => !(name in customAttributes));
  if (missing.length > 0) {
    const searchAttributes = Object.fromEntries(missing.map(([name, type]) => [name, INDEXED_TYPES[type]]));
    await connection.operatorService.addSearchAttributes({ namespace, searchAttributes });
  }
  const query = Object.keys(attributes)
    .map((name) => `\`${name}\` = 'probe'`)
    .join(" AND ");
  await connection.workflowService.countWorkflowExecutions({ namespace, query });
}
