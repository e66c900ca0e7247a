/** A small made-up shop, in the place of your own systems. */

export const CUSTOMERS = [
  { id: "c1", name: "Mara Lindqvist", email: "mara@example.com", postcode: "41107" },
  { id: "c2", name: "Tomas Okafor", email: "tomas@example.com", postcode: "60322" },
];

export const ORDERS = [
  { customer: "c1", order: "A-100", item: "teapot", total: 40, state: "delivered" },
  { customer: "c1", order: "A-101", item: "armchair", total: 650, state: "on its way" },
  { customer: "c2", order: "B-200", item: "lamp", total: 85, state: "delivered" },
];

const IN_STOCK = ["green teapot", "glass teapot", "grey armchair", "brass lamp"];

/** An error that trying again would not mend. */
export function refusal(message: string): Error {
  return Object.assign(new Error(message), { nonRetryable: true });
}

export function orderOf(customer: string, order: string): (typeof ORDERS)[number] {
  const found = ORDERS.find((one) => one.customer === customer && one.order === order);
  if (found) return found;
  throw refusal(`This customer has no order ${order}.`);
}

/** A delivered item can be exchanged for another of its kind. */
export function alternativesTo(customer: string, order: string): string[] {
  const { item, state } = orderOf(customer, order);
  return state === "delivered" ? IN_STOCK.filter((one) => one.endsWith(item)) : [];
}
