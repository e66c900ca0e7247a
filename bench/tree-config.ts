/** The configuration of the worker that the tree and batch benchmarks start. Its services come from the environment. */
import type { Config } from "../client/index.ts";

export const FAILING_EVERY = 997;

function price(args: unknown): { price: number } {
  const { order } = args as { order: number };
  if (order % FAILING_EVERY > 0) return { price: order * 2 };
  throw Object.assign(new Error(`order ${order} has no currency`), { nonRetryable: true });
}

const config: Config = {
  tools: [{ name: "price", risk: "read", run: price }],
  processes: [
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
