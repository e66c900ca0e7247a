import type { NodeOf } from "./schema.ts";

/**
 * What a model is asked, in the keys of an `agent` node. The engine and other node types ask in the same terms.
 * `system` follows the process's own.
 */
export type Question = Partial<Omit<NodeOf<"agent">, "type" | "next">>;
