import type { Definition } from "../definition/schema.ts";
import { goalInput, record, TEXT } from "./shapes.ts";

const BALLOT = record({ reason: { type: "string" }, number: { type: "integer" } });
const MEMBERS = ["a careful analyst", "a sceptic who looks for what others miss", "a practitioner"];

export const panel = {
  name: "panel" as const,
  description: "Has several members answer independently, and then vote on the answers.",
  input: goalInput({ members: { type: "array", items: TEXT, minItems: 2, maxItems: 15 } }),
  vars: { members: { initial: MEMBERS }, answers: {}, tally: {}, leaders: {} },
  nodes: {
    answer: {
      type: "agent",
      forEach: "input.?members.orValue(vars.members)",
      label: "{{ item }}",
      prompt: "As {{ item }}, give your own answer, with brief reasons: {{ input.goal }}",
      reads: ["input.goal", "input.context"],
      trusted: ["input.goal", "item"],
      // Voters see numbers, not authors. A member whom an admin has skipped has no answer.
      set: {
        answers: "{{ range(size(output)).map(at, output[at] != null, {'number': at + 1, 'answer': output[at]}) }}",
      },
      next: "vote",
    },
    vote: {
      type: "agent",
      forEach: "input.?members.orValue(vars.members)",
      label: "{{ item }}",
      prompt: "As {{ item }}, vote by its number for the best of the answers to this: {{ input.goal }}",
      reads: ["input.goal", "input.context", "vars.answers"],
      trusted: ["input.goal", "item"],
      output: BALLOT,
      check: { that: "vars.answers.exists(a, a.number == output.number)", message: "No answer has that number." },
      set: {
        tally: `{{ vars.answers.map(a, {'number': a.number, 'answer': a.answer,
  'votes': size(output.filter(vote, vote != null && vote.number == a.number))}) }}`,
      },
      next: "count",
    },
    count: {
      type: "choice",
      set: { leaders: "{{ vars.tally.filter(a, vars.tally.all(b, a.votes >= b.votes)) }}" },
      next: [{ when: "size(vars.leaders) == 1", to: "done" }, "chair"],
    },
    chair: {
      type: "agent",
      prompt: "The vote is tied. Choose by its number the best of the leading answers to this: {{ input.goal }}",
      reads: ["input.goal", "input.context", "vars.leaders"],
      trusted: ["input.goal"],
      output: BALLOT,
      check: { that: "vars.leaders.exists(a, a.number == output.number)", message: "No leader has that number." },
      set: { leaders: "{{ vars.leaders.filter(a, a.number == output.number) }}" },
      next: "done",
    },
    done: {
      type: "end",
      result: { answer: "{{ vars.leaders[0].answer }}", tally: "{{ vars.tally }}", tied: "{{ visits.chair > 0 }}" },
    },
  },
} satisfies Definition;
