/** A user who has confirmed an entry is told of success only after the write that follows it, and is told of a failure. */
import { isWithin } from "./branches.ts";
import type { State } from "./state.ts";
import type { Receipt } from "./state-groups.ts";
import type { Ending, Visit } from "./work-state.ts";

function areOnOnePath(one: string, other: string): boolean {
  return isWithin(one, other) || isWithin(other, one);
}

/** Notes how a visit has ended, for the entries that it follows. */
export function noteForReceipts(state: State, visit: Visit, how: { hasFailed: boolean; hasChosen: boolean }): void {
  for (const receipt of state.messages.receipts ?? []) {
    if (receipt.node === visit.node || !areOnOnePath(receipt.branch, visit.branch)) continue;
    if (how.hasFailed) receipt.hasFailed = true;
    else if (visit.hasWritten) receipt.hasWritten = true;
    if (how.hasChosen) receipt.hasChosen = true;
  }
}

/**
 * Removes the receipts that are due in a branch, and gives what is to be said of them. Where the engine cannot tell
 * that the entry was carried out, it says nothing, and leaves that to the definition.
 */
export function takeReceipts(state: State, branch: string, ending?: Ending["status"]): (Receipt & { text: string })[] {
  const { receipts } = state.messages;
  if (!receipts) return [];
  const due = receipts.filter((one) => areOnOnePath(one.branch, branch));
  state.messages.receipts = receipts.filter((one) => !due.includes(one));
  return due.flatMap((receipt) => {
    const { texts, hasFailed, hasWritten, hasChosen, sendBacks } = receipt;
    const isDone = hasWritten && !hasChosen && sendBacks === state.counters.sendBack && ending !== "cancelled";
    const text = hasFailed || ending === "failed" ? texts.failed : isDone ? texts.done : "";
    return text ? { ...receipt, text } : [];
  });
}
