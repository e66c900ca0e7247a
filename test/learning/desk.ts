/** A process with a reviewed agent, and many instances of it that share what they learn. */
import { MemoryLearning } from "../../client/testing/simulator/memory-learning.ts";
import { simulate } from "../../client/testing/simulator/simulate.ts";

export const TEAM = { type: "object", required: ["team"], properties: { team: { type: "string" } } };
export const people = { dana: { roles: ["dispatcher"] }, ops: { roles: ["admin"] } };

/** With `maxError: 0.3`, thirteen agreeing reviews would do. The rule against guessing asks for fourteen. */
export function triage({ classify = {}, check = {}, ...nodes } = {}) {
  return {
    name: "triage",
    nodes: {
      classify: {
        type: "agent",
        prompt: "Which team? {{ input.text }}",
        output: TEAM,
        examples: { like: "{{ input.text }}" },
        next: "check",
        ...classify,
      },
      check: {
        type: "human",
        assignees: "role:dispatcher",
        reviews: "classify",
        decisions: { agree: "routed", correct: { to: "routed", form: TEAM }, again: { back: "classify" } },
        autonomy: { maxError: 0.3 },
        ...check,
      },
      routed: { type: "end", result: "{{ nodes.classify }}" },
      ...nodes,
    },
  };
}

export const assessed = (run) => run.events.findLast(({ type }) => type === "review.assessed")?.data;

export function desk(definition = triage(), seed = {}) {
  const learning = new MemoryLearning(seed);
  const start = (input, team, options = {}) =>
    simulate(options.definition ?? definition, { learning, people, input, model: () => ({ team }), ...options });
  /** The model says `team`, and the dispatcher, if asked, says `right`. */
  async function route(input, team, right = team) {
    const run = await start(input, team);
    if (run.result === undefined)
      await run.decide(
        "check",
        team === right ? "agree" : "correct",
        "dana",
        team === right ? {} : { data: { team: right } },
      );
    return run;
  }
  async function earn(input = {}) {
    for (let reviews = 0; reviews < 40; reviews++)
      if (assessed(await route({ text: "My invoice is wrong", ...input }, "billing")).threshold !== null)
        return reviews;
    throw new Error("Autonomy was not earned.");
  }
  return { learning, start, route, earn };
}

/** On a real engine: copies of an instance's reviewed case stand for so many more like it. */
export function copyReviews(engine, { id }, copies) {
  const columns =
    "uid, tenant, process, node, setup, answer, digest, score, precedents, text, words, embedder, vector, signs, label, is_right, reviewed_at";
  return engine.sql(
    `with made as (
       insert into cases (${columns}, visit, revision) select ${columns}, 0, revision + copy from cases, generate_series(1, $2::integer) as copy
       where uid = (select uid from instances where id = $1) returning process
     ) update reviewed_nodes set revision = revision + $2 where process in (select process from made)`,
    id,
    copies,
  );
}
