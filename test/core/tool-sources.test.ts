import { expect, test } from "vitest";
import { factsOf } from "../../activities/logic/tools/policy.ts";
import { processSource } from "../../activities/logic/tools/process-source.ts";
import { toolboxOf } from "../../activities/tools/sources/table.ts";

class Refund {
  name = "refund";
  #undone = 0;
  get confirm() {
    return this.#undone === 0;
  }
  run() {}
  compensate() {
    this.#undone++;
  }
}

const refund = new Refund();
const tools = [
  refund,
  { name: "rate", risk: "read", local: true, run() {} },
  { name: "ship", activity: { type: "Ship", taskQueue: "java" } },
];
const configured = toolboxOf({ tools, packs: { shop: ["ship", "crm", "rate"] }, mcp: {}, openapi: {} });
const crm = { runner: "worker", group: "crm", load: async () => [{ name: "crm_find" }, { name: "crm_add" }] };
const toolbox = configured
  .with(crm)
  .with(processSource({ audit: "h1", refund: "h2" }, async () => ({ name: "audit" })));

test.each([
  ["refund", []],
  ["rate", ["isLocal"]],
  ["ship", ["isForeign"]],
  ["crm_add", []],
  ["audit", ["isProcess"]],
])("the source of %s says where it runs", async (name, flags) => {
  const [policy] = await toolbox.policies(name);
  expect(Object.keys(factsOf(policy)).filter((key) => key.startsWith("is"))).toEqual(flags);
});

test("a pack may hold tools and whole groups of different sources", async () => {
  expect((await toolbox.named("shop")).map(({ name }) => name)).toEqual(["ship", "crm_find", "crm_add", "rate"]);
});

test("a tool that is an instance of a class keeps its methods and getters", async () => {
  expect(await toolbox.one("refund")).toBe(refund);
  expect(factsOf((await toolbox.policies("refund"))[0])).toMatchObject({ undo: "compensate", confirm: true });
});

test.each([
  ["shipp", "ship"],
  ["crm_fnd", "crm_find"],
])("the unknown tool %s gets a suggestion", async (name, meant) => {
  await expect(toolbox.one(name)).rejects.toMatchObject({
    code: "UNKNOWN_TOOL",
    message: expect.stringContaining(`"${meant}"?`),
  });
});
