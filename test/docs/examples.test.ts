/** A page that shows a whole definition and a scenario file for it tells the reader to run them. So does this. */
import { expect, test } from "vitest";
import { definitionFrom, parseSuite, playSimulated } from "../../client/testing/index.ts";
import { readDocument } from "../../workflows/definition/document.ts";
import { blocksOf, PAGES } from "./pages.ts";

/** The user of the project that `stepwell init` writes, and those whom docs/approvals.md adds to it. */
const people = { me: { roles: ["support", "admin"] }, ann: { roles: ["finance"] }, bob: { roles: ["finance"] } };

const examples = PAGES.flatMap((page) => {
  const blocks = blocksOf(page)
    .filter(({ language, mark }) => language === "yaml" && mark !== "other")
    .map(({ text }) => ({ text, value: readDocument(page, text).value ?? {} }));
  const wholes = blocks.filter(({ value }) => value.name && (value.nodes || value.extends));
  return blocks
    .filter(({ value }) => value.scenarios && wholes.some((whole) => whole.value.name === value.process))
    .map(({ text }) => ({ page, text, sources: wholes.map((whole) => whole.text) }));
});

test("the manual has examples with scenarios", () => {
  expect(examples.map(({ page }) => page)).toContain("docs/approvals.md");
});

test.each(examples)("the scenarios of $page pass", async ({ page, text, sources }) => {
  const definitions = sources.map((source) => definitionFrom(source));
  const { definition, scenarios } = parseSuite(page, text, definitions);
  for (const scenario of scenarios) {
    const { failures } = await playSimulated(definition, scenario, { people, definitions });
    expect(failures, scenario.name).toEqual([]);
  }
});
