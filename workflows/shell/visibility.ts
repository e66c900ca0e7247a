import { defineSearchAttributeKey } from "@temporalio/common";
import { upsertSearchAttributes } from "@temporalio/workflow";
import type { State } from "../engine/core/state.ts";
import type { Batch } from "../engine/core/storage.ts";

const NODES_LISTED = 8;

/** Keeps the search attributes current. They change with each batch of records, not with each step. */
export class Visibility {
  #shown = "";

  show({ header, standing }: Batch, { settings, listing }: State): void {
    if (!standing) return;
    const nodes = standing.nodes.slice(0, NODES_LISTED);
    const names = settings.listsInTemporal && listing ? { StepwellKey: listing.key, StepwellTitle: listing.title } : {};
    const shown = JSON.stringify([standing.status, nodes, names]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    upsertSearchAttributes([
      { key: defineSearchAttributeKey("StepwellProcess", "KEYWORD"), value: header.process.name },
      { key: defineSearchAttributeKey("StepwellStatus", "KEYWORD"), value: standing.status },
      { key: defineSearchAttributeKey("StepwellNode", "KEYWORD_LIST"), value: nodes.length > 0 ? nodes : null },
      ...Object.entries(names).map(([name, value]) => ({
        key: defineSearchAttributeKey(name, "KEYWORD"),
        value: value || null,
      })),
    ]);
  }
}
