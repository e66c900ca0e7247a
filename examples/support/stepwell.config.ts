import { z } from "zod";
import { defineConfig, defineTool } from "../../client/index.ts";
import { scriptedModel } from "./scripted-model.ts";
import { alternativesTo, CUSTOMERS, ORDERS, orderOf, refusal } from "./shop.ts";

const hasModel = Boolean(process.env.OPENAI_API_KEY || process.env.OPENAI_BASE_URL);

const customer = z.string().meta({ title: "customer number" });
const ofCustomer = { customer, order: z.string().describe("The order number") };

const findOrder = defineTool({
  name: "findOrder",
  description: "Gives an order's item, total and state.",
  input: z.object(ofCustomer),
  risk: "read",
  run: ({ customer, order }) => orderOf(customer, order),
});

const findCustomer = defineTool({
  name: "findCustomer",
  description: "Gives the customer with this e-mail address, or with this name and postcode.",
  input: z.object({ email: z.string().optional(), name: z.string().optional(), postcode: z.string().optional() }),
  risk: "read",
  run: ({ email, name, postcode }) => {
    const isSame = (given = "", known = ""): boolean =>
      given.replaceAll(" ", "").toLowerCase() === known.replaceAll(" ", "").toLowerCase();
    const found = CUSTOMERS.find(
      (one) => isSame(email, one.email) || (isSame(name, one.name) && isSame(postcode, one.postcode)),
    );
    return { id: found?.id ?? null, name: found?.name ?? null };
  },
});

const listOrders = defineTool({
  name: "listOrders",
  description: "Lists the customer's orders, each with the items in stock that it can be exchanged for.",
  input: z.object({ customer }),
  risk: "read",
  run: ({ customer }) =>
    ORDERS.filter((one) => one.customer === customer).map(({ order, item, state }) => ({
      ...{ order, item, state },
      exchangeFor: alternativesTo(customer, order),
    })),
});

const exchangeItem = defineTool({
  name: "exchangeItem",
  description: "Exchanges a delivered order for one of its exchangeFor items.",
  // The titles are the words in which the customer is asked.
  input: z.object({ order: ofCustomer.order, newItem: z.string(), customer }).meta({ title: "make an exchange" }),
  risk: "write",
  // The policy is the model's to explain, and this tool's to enforce. As a stand-in it ships nothing.
  run: ({ customer, order, newItem }) => {
    if (!alternativesTo(customer, order).includes(newItem)) throw refusal(`${order} cannot be exchanged for that.`);
    return { order, sent: newItem, returnLabel: `R-${order}` };
  },
});

const changeAddress = defineTool({
  name: "changeAddress",
  description: "Changes where the customer's parcels go.",
  input: z.object({ customer, street: z.string(), town: z.string() }),
  risk: "write",
  run: ({ street, town }) => {
    if (/\bP\.? ?O\.? box\b/i.test(street)) throw refusal("The carrier does not deliver to a PO box.");
    return { street, town };
  },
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
  people: {
    sam: { name: "Sam Reyes", roles: ["support"] },
    lead: { roles: ["support-lead"] },
    ops: { roles: ["admin"] },
  },
  tools: [findOrder, refund, findCustomer, listOrders, exchangeItem, changeAddress],
});
