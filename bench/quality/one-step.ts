/** A task of one step, with or without stored rules. */
import { simulate } from "../../client/testing/simulator/simulate.ts";
import type { Json } from "../../workflows/contract/json.ts";
import { plainAnswer, plainOpening, type Task, type Test, type Trial } from "./cases.ts";
import { realModel } from "./model.ts";

async function throughStepwell({ system, prompt, text, output }: Task, rules: Record<string, string>): Promise<Json> {
  const run = await simulate(
    {
      name: "single",
      system,
      nodes: {
        work: { type: "agent", prompt, ...(output && { output }), next: "done" },
        done: { type: "end", result: "{{ nodes.work }}" },
      },
    },
    { input: { text }, knowledge: Object.entries(rules).map(([key, value]) => ({ key, value })), model: realModel },
  );
  return run.result ?? null;
}

/** In the plain chat the rules stand in the system prompt. */
export function oneStep(name: string, task: Task, isRight: Test, rules: Record<string, string> = {}): Trial {
  const system = [task.system, ...Object.values(rules)].join("\n");
  return {
    name,
    isRight,
    throughStepwell: () => throughStepwell(task, rules),
    inPlainChat: () => plainAnswer(plainOpening({ ...task, system }), task.output),
  };
}
