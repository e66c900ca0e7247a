/**
 * One instance is one inner node of the tree, and calls itself for those below it. Leaves are items, not instances.
 * Every agent has `reads`, so that a prompt's size does not depend on the tree's.
 */
import type { Definition, NodeOf } from "../definition/schema.ts";
import { goalInput, OWNERS, record, TEXT } from "./shapes.ts";

const SETTING = ["input.goal", "input.context", "input.within"];
const TASK = { title: { ...TEXT, maxLength: 80 }, goal: { ...TEXT, maxLength: 1000 } };
const PLAN_CHECKS: NodeOf<"agent">["check"] = [
  { that: "size(output.tasks) <= vars.breadth", message: "There are more tasks than were asked for." },
  {
    that: "output.tasks.all(a, output.tasks.exists_one(b, a.title == b.title))",
    message: "Each task needs a title of its own.",
  },
];

export const taskTree = {
  name: "task-tree" as const,
  description: "Breaks a large goal into a tree of tasks, does the leaves in parallel, and merges and reviews upwards.",
  input: goalInput({
    depth: { type: "integer", minimum: 1, maximum: 8, description: "How many levels of tasks there may be" },
    within: { type: "array", items: TEXT, description: "The goals that this one is a part of, the widest first" },
  }),
  vars: {
    depth: { initial: 2 },
    breadth: { initial: 6 },
    rounds: { initial: 3 },
    blockedLimit: { initial: 3 },
    resultTokens: { initial: 200 },
    answerTokens: { initial: 1200 },
    tasks: { initial: [] },
    outline: { initial: [] },
    seen: { initial: [] },
  },
  context: { maxTokens: 8000 },
  nodes: {
    begin: {
      type: "choice",
      set: { depth: "{{ input.?depth.orValue(vars.depth) }}" },
      next: [{ when: "has(input.within)", to: "plan" }, "ideate"],
    },
    ideate: {
      type: "agent",
      prompt: `Find up to {{ vars.breadth }} distinct ideas that together reach this goal: {{ input.goal }}

Give each as a task, with a short title and a goal that can be pursued without knowing the others.`,
      reads: SETTING,
      trusted: ["input.goal"],
      output: record({ tasks: { type: "array", items: record(TASK), minItems: 1 } }),
      check: PLAN_CHECKS,
      set: { tasks: "{{ output.tasks.map(t, {'title': t.title, 'goal': t.goal, 'split': vars.depth > 1}) }}" },
      next: "delegate",
    },
    plan: {
      type: "agent",
      prompt: `Plan up to {{ vars.breadth }} tasks that together reach this goal: {{ input.goal }}

Each has a short title and a goal that can be pursued without knowing the others.
Set split for a task that is too large to do in one go, and needs a plan of its own.
If there is feedback, give only the tasks that it calls for. The completed tasks of the outline stay, unless you
give one's title again with another goal. A blocked task is dropped unless you give it again.`,
      reads: [...SETTING, "vars.outline", "vars.summary", "vars.feedback"],
      trusted: ["input.goal", "vars.feedback"],
      output: record({ tasks: { type: "array", items: record({ ...TASK, split: { type: "boolean" } }), minItems: 1 } }),
      check: PLAN_CHECKS,
      // Finished tasks are carried over here, since a model that restated them would reword them and have them redone.
      set: {
        tasks: `{{ cel.bind(given,
  output.tasks.map(t, {'title': t.title, 'goal': t.goal, 'split': t.split && vars.depth > 1}),
  cel.bind(kept, vars.tasks.filter(t, vars.outline.exists(o, o.title == t.title && o.status == 'completed')),
    kept.map(t, (given.filter(g, g.title == t.title && g.goal != t.goal) + [t])[0])
      + given.filter(g, !kept.exists(t, t.title == g.title)))) }}`,
      },
      next: "delegate",
    },
    delegate: {
      type: "call",
      process: "task-tree",
      forEach: "vars.tasks.filter(t, t.split)",
      key: "item.title",
      label: "{{ item.title }}",
      input: {
        goal: "{{ item.goal }}",
        context: "{{ input.?context }}",
        depth: "{{ vars.depth - 1 }}",
        within: "{{ input.?within.orValue([]) + [input.goal] }}",
      },
      onItemError: "collect",
      next: "work",
    },
    work: {
      type: "agent",
      forEach: "vars.tasks.filter(t, !t.split)",
      key: "item.title",
      label: "{{ item.title }}",
      prompt: `Do this task, which is one part of the goal above: {{ item.goal }}

Give the result in about {{ vars.resultTokens }} tokens. It is all that anybody will see of your work.
If the task cannot be done, set blocked, and give as the answer what stands in the way.`,
      reads: [...SETTING, "item.goal"],
      trusted: ["input.goal", "item.goal"],
      output: record({ answer: TEXT, blocked: { type: "boolean" } }),
      check: { that: "tokens(output.answer) <= 1.5 * vars.resultTokens", message: "The answer is too long." },
      blocked: { when: "output.blocked", reason: "{{ output.answer }}" },
      onItemError: "collect",
      // Each task with its outcome, in the order of the plan.
      set: {
        results: `{{ cel.bind(run, vars.tasks.filter(t, t.split) + vars.tasks.filter(t, !t.split),
  vars.tasks.map(t, cel.bind(outcome,
    (nodes.delegate + output)[range(size(run)).filter(at, run[at].title == t.title)[0]],
    outcome.result == null
      ? {'title': t.title, 'status': 'blocked', 'goal': t.goal,
         'reason': outcome.ok ? 'It was skipped.' : outcome.error.message}
      : {'title': t.title, 'status': 'completed', 'answer': outcome.result.answer,
         'below': t.split ? outcome.result.blocked : []}))) }}`,
      },
      next: "gather",
    },
    gather: {
      type: "choice",
      set: {
        outline: "{{ vars.results.map(r, r.status == 'blocked' ? r : {'title': r.title, 'status': r.status}) }}",
        parts:
          "{{ vars.results.map(r, r.title + (r.status == 'blocked' ? ' (blocked): ' + r.reason : ': ' + r.answer)) }}",
        blocked: `{{ vars.results.map(r, r.status == 'blocked' ? [{'task': r.title, 'reason': r.reason, 'seen': false}]
  : r.below.map(b, {'task': r.title + ' / ' + b.task, 'reason': b.reason, 'seen': b.seen})).flatten() }}`,
      },
      next: [
        {
          when: `cel.bind(news, size(vars.blocked.filter(b, !b.seen && !(b.task in vars.seen))),
  news >= vars.blockedLimit || news > 0 && vars.outline.all(o, o.status == 'blocked'))`,
          to: "help",
        },
        "integrate",
      ],
    },
    help: {
      type: "human",
      title: "Tasks are blocked. How should the work go on?",
      assignees: OWNERS,
      show: ["input.goal", "vars.blocked"],
      set: {
        feedback: "{{ output.comment != null ? output.comment : 'Find a way around the blocked tasks.' }}",
        seen: "{{ output.decision == 'continue' ? vars.blocked.map(b, b.task) : vars.seen }}",
        tasks: `{{ vars.tasks.map(t, output.decision == 'retry' && output.comment != null
    && vars.outline.exists(o, o.title == t.title && o.status == 'blocked')
  ? {'title': t.title, 'goal': t.goal + '\\n' + output.comment, 'split': t.split} : t) }}`,
      },
      decisions: { retry: "delegate", replan: "plan", continue: "integrate", stop: "stopped" },
    },
    integrate: {
      type: "agent",
      forEach: "vars.parts",
      batch: "window",
      key: "index",
      prompt: `Merge these results into one answer to the goal: {{ input.goal }}

Keep what matters, and say what is blocked. Write at most about
{{ !has(input.within) && size(item) == size(vars.parts) ? vars.answerTokens : vars.resultTokens }} tokens.`,
      reads: [...SETTING, "item"],
      trusted: ["input.goal"],
      check: {
        that: `tokens(output) <=
  1.5 * (!has(input.within) && size(item) == size(vars.parts) ? vars.answerTokens : vars.resultTokens)`,
        message: "The answer is too long.",
      },
      // The parts of the last merge stay for the reviewer. They were one batch, so they fit its prompt too.
      set: { parts: "{{ size(output) > 1 ? output : vars.parts }}", summary: "{{ output[0] }}" },
      next: [{ when: "size(output) > 1", to: "integrate" }, "review"],
    },
    review: {
      type: "agent",
      prompt: `Review whether the summary, and the parts that it was made from, reach this goal: {{ input.goal }}

Accept it, or say in the feedback which tasks are missing or must be done differently.`,
      reads: [...SETTING, "vars.parts", "vars.summary"],
      trusted: ["input.goal"],
      output: record({ feedback: { type: "string", maxLength: 2000 }, accept: { type: "boolean" } }),
      set: { feedback: "{{ output.feedback }}" },
      next: [{ when: "!output.accept && visits.review < vars.rounds", to: "plan" }, "done"],
    },
    done: {
      type: "end",
      result: {
        answer: "{{ vars.summary }}",
        accepted: "{{ nodes.review.accept }}",
        blocked:
          "{{ vars.blocked.map(b, {'task': b.task, 'reason': b.reason, 'seen': b.seen || b.task in vars.seen}) }}",
      },
      warning: `{{ !nodes.review.accept ? 'The reviewer did not accept the work: ' + vars.feedback
  : !has(input.within) && size(vars.blocked) > 0 ? 'Blocked: ' + vars.blocked.map(b, b.task).join(', ') : null }}`,
    },
    stopped: { type: "end", error: "STOPPED", warning: "{{ nodes.help.by }} stopped the work." },
  },
} satisfies Definition;
