import { expect } from "vitest";
import { StepwellError } from "../../workflows/contract/errors.ts";

export const people = {
  ann: { roles: ["finance"] },
  bob: { roles: ["finance"] },
  cat: { roles: ["finance"] },
  dan: { roles: ["legal"] },
  ops: { roles: ["admin"] },
};

export const OK = { ok: true };

export function refused(code) {
  return { ok: false, code, message: expect.any(String) };
}

/** A tool body that fails as a dead worker would. */
export function dies() {
  throw new StepwellError("TIMEOUT", "its worker stopped answering");
}

export function eventsOf(simulation, type) {
  return simulation.events.filter((event) => event.type === type);
}
