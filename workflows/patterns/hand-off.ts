import type { Definition } from "../definition/schema.ts";
import { goalInput, OWNERS, record, TEXT } from "./shapes.ts";

export const handOff = {
  name: "hand-off" as const,
  description: "Passes a request from agent to agent, with a note each time, until one of them answers it.",
  input: goalInput({ agents: { type: "array", items: record({ name: TEXT, purpose: TEXT }), minItems: 1 } }),
  vars: { agents: { initial: [] }, handOffs: { initial: 5 }, holder: {}, notes: { initial: [] }, answer: {} },
  nodes: {
    begin: {
      type: "choice",
      // A caller cannot replace the agents that an author has named.
      set: { agents: "{{ size(vars.agents) > 0 ? vars.agents : input.?agents.orValue([]) }}" },
      next: [{ when: "size(vars.agents) > 0", to: "first" }, "nobody"],
    },
    first: { type: "choice", set: { holder: "{{ vars.agents[0].name }}" }, next: "route" },
    route: { type: "choice", next: "agent" },
    agent: {
      type: "agent",
      prompt: `You are {{ vars.holder }}, one of the agents listed, and this request is now yours: {{ input.goal }}

If it fits your purpose, give the answer as the message, and null as handTo.
If it fits another agent's better, give that agent's name as handTo, and as the message what they need to know.`,
      reads: ["input.goal", "input.context", "vars.agents", "vars.notes"],
      trusted: ["input.goal"],
      output: record({ handTo: { type: ["string", "null"] }, message: TEXT }),
      check: {
        that: "output.handTo == null || output.handTo != vars.holder && vars.agents.exists(a, a.name == output.handTo)",
        message: "handTo must be null, or the name of another agent in the list.",
      },
      set: {
        answer: "{{ output.handTo == null ? output.message : null }}",
        holder: "{{ output.handTo == null ? vars.holder : output.handTo }}",
        notes: `{{ output.handTo == null ? vars.notes
  : vars.notes + [{'from': vars.holder, 'to': output.handTo, 'note': output.message}] }}`,
      },
      next: [
        { when: "output.handTo == null", to: "done" },
        { when: "size(vars.notes) <= vars.handOffs", to: "route" },
        "help",
      ],
    },
    help: {
      type: "human",
      title: "No agent has answered this request. Will you?",
      assignees: OWNERS,
      show: ["input.goal", "vars.notes"],
      form: record({ answer: TEXT }),
      set: { answer: "{{ output.decision == 'answer' ? output.data.answer : null }}", holder: "{{ output.by }}" },
      decisions: { answer: "done", stop: { to: "stopped", form: {} } },
    },
    done: { type: "end", result: { answer: "{{ vars.answer }}", by: "{{ vars.holder }}", notes: "{{ vars.notes }}" } },
    stopped: { type: "end", error: "STOPPED", warning: "{{ nodes.help.by }} stopped the request." },
    nobody: { type: "end", error: "INVALID_INPUT", warning: "Name the agents, in input.agents or in vars.agents." },
  },
} satisfies Definition;
