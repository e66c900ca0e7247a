/** The configuration of the worker processes that benchmarks start. Their services come from the environment. */

import type { Config } from "../client/index.ts";
import { PROCESSES } from "./processes.ts";

export const FAILING_EVERY = 997;

function price(args: unknown): { price: number } {
  const { order } = args as { order: number };
  if (order % FAILING_EVERY > 0) return { price: order * 2 };
  throw Object.assign(new Error(`order ${order} has no currency`), { nonRetryable: true });
}

const config: Config = {
  tools: [{ name: "price", risk: "read", run: price }],
  workers: { model: { slots: Number(process.env.BENCH_MODEL_SLOTS ?? 100) } },
  processes: [
    ...PROCESSES.filter(({ name }) => name === "approval"),
    {
      name: "questions",
      nodes: {
        ask: {
          type: "agent",
          forEach: "range(input.count)",
          concurrency: 32,
          prompt: "Answer {{ item }}.",
          next: "done",
        },
        done: { type: "end" },
      },
    },
    { name: "survey", extends: "task-tree", budget: { calls: 100_000 }, vars: { breadth: { initial: 12 } } },
    {
      name: "prices",
      nodes: {
        price: {
          type: "tool",
          tool: "price",
          forEach: "range(input.count)",
          args: { order: "{{ item }}" },
          onItemError: "collect",
          next: "done",
        },
        done: { type: "end", result: "{{ nodes.price }}" },
      },
    },
  ],
};

export default config;
