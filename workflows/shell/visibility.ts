import { defineSearchAttributeKey } from "@temporalio/common";
import { upsertSearchAttributes } from "@temporalio/workflow";
import type { State } from "../engine/core/state.ts";
import { openVisits } from "../engine/core/waiting.ts";
import { isBusy } from "../engine/core/work.ts";
import { statusName } from "../engine/queries.ts";

const NODES_LISTED = 8;

/**
 * Keeps the search attributes current. Temporal Cloud bills each change, so a node is listed only once the instance
 * waits there for a person, a message, a time or a child, and not while it merely calls a model or a tool.
 */
export class Visibility {
  #shown = "";
  #nodes: string[] = [];

  /** Call it when all records have been sent, so that the attributes never run ahead of them. */
  show(state: State): void {
    const { settings, listing, process, journal } = state;
    const waiting = openVisits(state).filter((visit) => this.#nodes.includes(visit.node) || !isBusy(visit));
    this.#nodes = [...new Set(waiting.map(({ node }) => node))].slice(0, NODES_LISTED);
    const [status, nodes] = [statusName(state, journal.written), this.#nodes];
    const names = settings.listsInTemporal && listing ? { StepwellKey: listing.key, StepwellTitle: listing.title } : {};
    const shown = JSON.stringify([status, nodes, names]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    upsertSearchAttributes([
      { key: defineSearchAttributeKey("StepwellProcess", "KEYWORD"), value: process.name },
      { key: defineSearchAttributeKey("StepwellStatus", "KEYWORD"), value: status },
      { key: defineSearchAttributeKey("StepwellNode", "KEYWORD_LIST"), value: nodes.length > 0 ? nodes : null },
      ...Object.entries(names).map(([name, value]) => ({
        key: defineSearchAttributeKey(name, "KEYWORD"),
        value: value || null,
      })),
    ]);
  }
}
