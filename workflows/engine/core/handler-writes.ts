/** What a handler sets is seen by every open branch, and no send-back undoes it. */
import type { Overlay } from "../../context/overlay.ts";
import { type Json, type JsonObject, jsonBytes, mapValues, own } from "../../contract/json.ts";
import { commitBase, labelOf } from "./branches.ts";
import { ROOT, type State } from "./state.ts";
import type { HandlerState } from "./state-groups.ts";
import { emit, type StepContext } from "./step-context.ts";

export function handlerStateOf(state: State): HandlerState {
  state.handlers ??= { counts: {}, expired: [], reopened: {}, written: {}, timers: {} };
  return state.handlers;
}

/** The value goes into the outermost overlay, and a branch's own older value makes way for it. */
function write(overlay: Overlay, branch: string, name: string, value: Json): void {
  if (branch === ROOT) overlay.vars[name] = value;
  else delete overlay.vars[name];
  if (own(overlay.unsettled, name)) overlay.unsettled[name] = null;
}

export function writeEverywhere(ctx: StepContext, values: JsonObject): void {
  const { state } = ctx;
  const entries = Object.entries(values);
  if (entries.length === 0) return;
  const seq = state.journal.written + 1;
  Object.assign(
    handlerStateOf(state).written,
    mapValues(values, (value) => ({ value, seq })),
  );
  state.spill.grownBytes += jsonBytes(values);
  for (const branch of Object.values(state.branches)) {
    const { id, overlay } = branch;
    if (id !== ROOT && !entries.some(([name]) => Object.hasOwn(overlay.vars, name) || own(overlay.unsettled, name)))
      continue;
    for (const [name, value] of entries) write(overlay, id, name, value);
    commitBase(branch, emit(ctx, "context.written", {}, { branch: labelOf(id) }));
  }
}

/** An overlay from the event `snapshot`, with what handlers have written since. */
export function withLaterWrites({ handlers }: State, overlay: Overlay, branch: string, snapshot: number): Overlay {
  for (const [name, { value, seq }] of Object.entries(handlers?.written ?? {}))
    if (seq > snapshot) write(overlay, branch, name, value);
  return overlay;
}

/** For a step that depends on everything before it. Empty until a handler has written. */
export function writtenByHandlers({ handlers }: State): Json[] {
  const values = mapValues(handlers?.written ?? {}, ({ value }) => value);
  return Object.keys(values).length > 0 ? [values] : [];
}
