import type { Definition } from "../definition/schema.ts";
import { goalInput, TEXT } from "./shapes.ts";

/** Specialists are processes, so that each has its own tools and a clean context, and several can work at once. */
export const supervisor = {
  name: "supervisor" as const,
  description: "Gives parts of a goal to specialists, and answers from their reports.",
  input: goalInput(),
  nodes: {
    supervise: {
      type: "agent",
      prompt: `Reach this goal by giving work to your specialists: {{ input.goal }}

A specialist knows only what you tell it. Call several at once where their work is independent.
Check their reports, ask again where one falls short, and then give the answer.`,
      reads: ["input.goal", "input.context"],
      trusted: ["input.goal"],
      tools: ["specialist"],
      next: "done",
    },
    done: { type: "end", result: { answer: "{{ nodes.supervise }}" } },
  },
} satisfies Definition;

export const specialist = {
  name: "specialist" as const,
  description: "Does one piece of work in a clean context, and reports.",
  input: goalInput({ role: { ...TEXT, description: "The expertise to bring to it" } }),
  nodes: {
    work: {
      type: "agent",
      prompt: `Do this{{ has(input.role) ? ' as ' + input.role : '' }}: {{ input.goal }}

Report the outcome briefly. Your report is all that anybody will see of your work.`,
      reads: ["input.goal", "input.context"],
      trusted: ["input.goal", "input.role"],
      next: "done",
    },
    done: { type: "end", result: { answer: "{{ nodes.work }}" } },
  },
} satisfies Definition;
