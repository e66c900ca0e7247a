import { z } from "zod";
import { defineConfig, defineTool } from "../../client/index.ts";
import { scriptedModel } from "./scripted-model.ts";

const hasModel = Boolean(process.env.OPENAI_API_KEY || process.env.OPENAI_BASE_URL);

const ORDERS = [
  { customer: "c1", order: "A-100", item: "teapot", total: 40, state: "delivered" },
  { customer: "c1", order: "A-101", item: "armchair", total: 650, state: "on its way" },
  { customer: "c2", order: "B-200", item: "lamp", total: 85, state: "delivered" },
];

const ofCustomer = { customer: z.string(), order: z.string().describe("The order number") };

function orderOf(customer: string, order: string): (typeof ORDERS)[number] {
  const found = ORDERS.find((one) => one.customer === customer && one.order === order);
  if (found) return found;
  throw Object.assign(new Error(`This customer has no order ${order}.`), { nonRetryable: true });
}

const findOrder = defineTool({
  name: "findOrder",
  description: "Gives an order's item, total and state.",
  input: z.object(ofCustomer),
  risk: "read",
  run: ({ customer, order }) => orderOf(customer, order),
});

const refund = defineTool({
  name: "refund",
  description: "Pays money back for an order.",
  input: z.object({ ...ofCustomer, amount: z.number().positive() }),
  risk: "external",
  scopes: ["refunds"],
  confirm: true,
  assignees: ["role:support-lead"],
  // This stand-in moves no money.
  run: ({ customer, order, amount }) => ({ refunded: Math.min(amount, orderOf(customer, order).total) }),
});

export default defineConfig({
  models: { default: hasModel ? {} : { script: scriptedModel } },
  people: { lead: { roles: ["support-lead"] }, ops: { roles: ["admin"] } },
  tools: [findOrder, refund],
});
