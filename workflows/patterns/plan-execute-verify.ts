import type { Definition } from "../definition/schema.ts";
import { goalInput, OWNERS, record, TEXT } from "./shapes.ts";

/** As `reads` these are never cut, so no role judges or repeats work that it was not shown. */
const SO_FAR = ["input.goal", "input.context", "vars.done"];
const RESULT = { answer: "{{ nodes.execute }}", steps: "{{ vars.done }}", verified: "{{ nodes.verify.passed }}" };

export const planExecuteVerify = {
  name: "plan-execute-verify" as const,
  description: "Plans steps, carries them out one by one, verifies the outcome, and plans again if it falls short.",
  input: goalInput(),
  vars: { rounds: { initial: 3 }, todo: { initial: [] }, done: { initial: [] }, feedback: {} },
  nodes: {
    plan: {
      type: "agent",
      prompt: `Plan the fewest steps that reach this goal: {{ input.goal }}

Each step is one instruction, and the last one gives the answer. Do not carry them out.
If there is feedback, an earlier plan fell short: plan only what is still missing after the steps that are done.`,
      reads: [...SO_FAR, "vars.feedback"],
      trusted: ["input.goal", "vars.feedback"],
      output: record({ steps: { type: "array", items: TEXT, minItems: 1, maxItems: 20 } }),
      set: { todo: "{{ output.steps }}" },
      next: "execute",
    },
    execute: {
      type: "agent",
      prompt: `Carry out this step and no other, then report what came of it: {{ vars.todo[0] }}`,
      reads: [...SO_FAR, "vars.todo", "vars.feedback"],
      trusted: ["input.goal", "vars.todo", "vars.feedback"],
      // Twenty steps a plan, and a person can ask for more plans.
      maxVisits: 1000,
      // An incident, unlike a route to a person, keeps the conversation, so that `retry` repeats no finished call.
      maxToolErrors: 3,
      onError: "incident",
      set: {
        done: "{{ vars.done + [{'step': vars.todo[0], 'result': output}] }}",
        todo: "{{ range(size(vars.todo) - 1).map(at, vars.todo[at + 1]) }}",
      },
      next: [{ when: "size(vars.todo) > 0", to: "execute" }, "verify"],
    },
    verify: {
      type: "agent",
      prompt: `Verify that the steps that are done have reached this goal: {{ input.goal }}

Check what you can for yourself. If they have not, say in the feedback exactly what is wrong or missing.`,
      reads: SO_FAR,
      trusted: ["input.goal"],
      output: record({ feedback: { type: "string" }, passed: { type: "boolean" } }),
      set: { feedback: "{{ output.feedback }}" },
      next: [{ when: "output.passed", to: "done" }, { when: "visits.verify < vars.rounds", to: "plan" }, "help"],
    },
    help: {
      type: "human",
      title: "The work has failed its verification. How should it go on?",
      assignees: OWNERS,
      show: ["input.goal", "vars.feedback", "vars.done"],
      set: { feedback: "{{ [vars.feedback, output.comment].filter(text, text != null).join('\\n') }}" },
      decisions: { replan: "plan", accept: "unverified", stop: "stopped" },
    },
    done: { type: "end", result: RESULT },
    unverified: { type: "end", result: RESULT, warning: "{{ nodes.help.by }} accepted work that failed verification." },
    stopped: { type: "end", error: "STOPPED", warning: "{{ nodes.help.by }} stopped the work: {{ vars.feedback }}" },
  },
} satisfies Definition;
