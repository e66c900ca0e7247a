import type { State } from "./state.ts";

/**
 * Makes the next visit that uses knowledge look it up again. Call it whenever the instance may have stood still for a
 * while, as for a task, a timer or a message: other instances may have learned something in the meantime.
 */
export function expireKnowledge({ knowledge }: State): void {
  knowledge.epoch++;
}
