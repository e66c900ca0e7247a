/** What the live tests of both clients run against. Each serves its tools on a task queue named after its language. */
import { z } from "zod";

export const LANGUAGES = ["java", "python"];

const human = { type: "human", assignees: ["role:finance"] };

const review = {
  name: "review",
  system: "You review requests.",
  nodes: {
    draft: { type: "agent", prompt: "Draft a reply.", next: "review" },
    review: { ...human, form: { type: "object" }, decisions: { approve: "done", reject: "refused" } },
    done: { type: "end", result: { rounds: "{{ visits.draft }}", data: "{{ nodes.review.data }}" } },
    refused: { type: "end", error: "REFUSED" },
  },
};

const parent = {
  name: "parent",
  nodes: {
    child: { type: "call", process: "review", next: "done" },
    done: { type: "end", result: "{{ nodes.child }}" },
  },
};

const claim = {
  name: "claim",
  key: "{{ input.no }}",
  title: "Claim {{ input.no }}",
  index: { amount: "{{ vars.amount }}" },
  nodes: {
    review: { ...human, decisions: { approve: "paid" } },
    paid: { type: "wait", message: "paid", from: "bank", set: { amount: "{{ output.amount }}" }, next: "again" },
    again: { type: "wait", message: "closed", next: "done" },
    done: { type: "end" },
  },
};

function calling(tool) {
  return {
    name: tool,
    nodes: {
      call: { type: "tool", tool, args: "{{ input }}", next: "review" },
      review: { ...human, decisions: { approve: "done" } },
      done: { type: "end", result: "{{ nodes.call }}" },
    },
  };
}

const input = z.object({ order: z.string(), amount: z.number().positive() });

export const tools = LANGUAGES.flatMap((taskQueue) => [
  {
    name: `${taskQueue}Pay`,
    activity: { type: "Pay", taskQueue },
    compensate: { type: "Refund", taskQueue },
    input,
    risk: "external",
    idempotent: true,
    confirm: true,
  },
  { name: `${taskQueue}Ship`, activity: { type: "Ship", taskQueue }, input, risk: "external" },
]);

export const processes = [review, parent, claim, ...tools.map(({ name }) => calling(name))];
