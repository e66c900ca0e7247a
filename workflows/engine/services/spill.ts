/** Keeps the values that the state holds inline under a cap, by moving the largest into files. */
import type { Overlay } from "../../context/overlay.ts";
import { REF_BYTES } from "../../context/values.ts";
import { isStepwellError } from "../../contract/errors.ts";
import { isValueRef } from "../../contract/files.ts";
import { isEqual, type Json, type JsonObject, jsonBytes } from "../../contract/json.ts";
import { compute } from "../core/compute.ts";
import type { State } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { forget, once } from "../core/work.ts";

/** One effect moves no more than this. */
const BYTES_AT_ONCE = 512 * 1024;

interface Slot {
  name: string;
  value: Json;
  replace(value: Json): void;
}

function overlaySlots(owner: string, overlay: Overlay): Slot[] {
  return (["vars", "nodes"] as const).flatMap((group) =>
    Object.entries(overlay[group]).map(([key, value]) => ({
      name: `${owner}:${group}.${key}`,
      value,
      replace: (held: Json): void => {
        overlay[group][key] = held;
      },
    })),
  );
}

function slotsOf(state: State): Slot[] {
  const reusable = Object.values(state.sendBack.earlier)
    .flat()
    .map((kept) => ({
      name: `earlier.${kept.visit}`,
      value: kept.output,
      replace: (held: Json): void => {
        kept.output = held;
      },
    }));
  return [...Object.values(state.branches).flatMap(({ id, overlay }) => overlaySlots(id, overlay)), ...reusable];
}

/** The largest values, enough of them to bring the total from above `capBytes` down to half of it. */
function largestOf(slots: Slot[], capBytes: number): Slot[] {
  const sized = slots
    .map((slot) => ({ slot, bytes: isValueRef(slot.value) ? 0 : jsonBytes(slot.value) }))
    .filter(({ bytes }) => bytes > REF_BYTES)
    .sort((a, b) => b.bytes - a.bytes);
  let total = sized.reduce((sum, { bytes }) => sum + bytes, 0);
  if (total <= capBytes) return [];
  const goal = Math.max(capBytes / 2, total - BYTES_AT_ONCE);
  const chosen: Slot[] = [];
  for (const { slot, bytes } of sized) {
    if (total <= goal) break;
    chosen.push(slot);
    total -= bytes;
  }
  return chosen;
}

export function isSpillDue({ spill, settings }: State): boolean {
  return spill.grownBytes > settings.limits.inlineContextBytes / 4;
}

/** Expressions see through references, so this changes no meaning and needs no link in a snapshot chain. */
export function advanceSpill(ctx: StepContext): void {
  const { state } = ctx;
  const work = state.services.spill;
  const data = once(work, "chosen", (): JsonObject => {
    const chosen = largestOf(slotsOf(state), state.settings.limits.inlineContextBytes);
    return Object.fromEntries(chosen.map(({ name, value }) => [name, value]));
  });
  let moved: JsonObject = {};
  try {
    moved = compute(ctx, work, "spill", () => ({ operation: { kind: "copy" }, data, inlineBytes: 0 }));
  } catch (error) {
    // A value whose own files are damaged stays as it is. Whatever reads it will report that.
    if (!isStepwellError(error)) throw error;
  }
  for (const slot of slotsOf(state)) {
    const held = moved[slot.name];
    if (held !== undefined && isEqual(slot.value, data[slot.name])) slot.replace(held);
  }
  forget(ctx, work);
  if (Object.keys(moved).length === 0) state.spill.grownBytes = 0;
}
