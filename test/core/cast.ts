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

/** A scripted model's turn that calls tools, each given as `[name, arguments]`. */
export function calling(...calls) {
  return { $reply: { toolCalls: calls.map(([name, args]) => ({ name, arguments: args })) } };
}

export function toolResults({ messages }) {
  return messages.filter(({ role }) => role === "tool").map(({ content }) => content);
}

/** The message that holds a call's data and task. Earlier answers and what was said against them come after it. */
export function taskOf({ messages }) {
  return messages.find(({ role }) => role === "user").content;
}
