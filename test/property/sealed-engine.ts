/** Runs simulated instances on the sealed engine's pure core, with the translations that workers make for it. */
import { vi } from "vitest";
import { readCallsRequest, recordFrom1, serveRestore } from "../../activities/logic/effects/format-1.ts";
import { InstanceTree } from "../../client/testing/simulator/instance-tree.ts";
import { Simulation } from "../../client/testing/simulator/simulation.ts";
import { PARENT_SIGNALS } from "../../workflows/engine/core/parent-signals.ts";
import { migrate } from "../../workflows/engine/migrate.ts";
import { loadCore } from "../../workflows/sealed/engine-1.js";

const sealed = loadCore();
const copy = (value) => JSON.parse(JSON.stringify(value));
const { step, status } = Simulation.prototype;
const { perform } = InstanceTree.prototype;

/** The real state of each instance that is on engine 1. The simulator reads `run.state`, a migrated copy of it. */
const oldStates = new WeakMap();

/** Until `engines.areOld` turns false, instances begin on engine 1. Each stays there until `handOver`. */
export function useSealedEngine() {
  const engines = { areOld: true };
  vi.spyOn(Simulation.prototype, "step").mockImplementation(function (input) {
    if (input.type === "start" && engines.areOld) oldStates.set(this, sealed.initialState(this.state, input.now));
    const state = oldStates.get(this);
    if (!state) return step.call(this, input);
    const stepped = sealed.step(this.definition, state, { ...input, type: signalOf(input) ?? input.type });
    this.state = migrate(copy({ state, effects: [] })).state;
    return { ...stepped, records: stepped.records.map(recordFrom1) };
  });
  vi.spyOn(Simulation.prototype, "status").mockImplementation(function () {
    const state = oldStates.get(this);
    return state ? copy(sealed.statusOf({ definition: this.definition, state })) : status.call(this);
  });
  vi.spyOn(InstanceTree.prototype, "perform").mockImplementation(function (member, effect) {
    if (effect.type === "calls" && oldStates.has(member)) {
      const { scope } = readCallsRequest(member.state.identity, effect.request);
      return perform.call(this, member, { ...effect, request: { scope } });
    }
    if (effect.type !== "restore" || !oldStates.has(member)) return perform.call(this, member, effect);
    const restore = (request) => perform.call(this, member, { ...effect, request });
    return serveRestore(member.state.identity, effect.request, restore);
  });
  return engines;
}

/** Engine 1 takes a parent's order under the name of its signal. */
function signalOf({ type, cancelMode }) {
  return Object.entries(PARENT_SIGNALS).find(
    ([, order]) => order.type === type && order.cancelMode === cancelMode,
  )?.[0];
}

/** As in the workflow, an instance goes only once its records are stored, and never while it ends or judges a command. */
export function handOver(run) {
  const old = oldStates.get(run);
  if (!old || old.ending || old.commands.length + old.senders.length > 0) return false;
  const { state, effects } = migrate(copy({ state: old, effects: run.pending }));
  Object.assign(run, { state, pending: effects });
  oldStates.delete(run);
  return true;
}
