import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { expect, test } from "vitest";
import { anchorsOf, blocksOf, linksOf, PAGES, ROOT } from "./pages.ts";
import { faultsOf } from "./shown.ts";

function resolves(page, link) {
  if (/^[a-z]+:/.test(link)) return true;
  const [path, anchor] = link.split("#").map(decodeURIComponent);
  const target = path ? resolve(ROOT, dirname(page), path) : resolve(ROOT, page);
  if (!target.startsWith(ROOT) || !existsSync(target)) return false;
  return anchor === undefined || !target.endsWith(".md") || anchorsOf(target).includes(anchor);
}

test("every definition that the manual shows is valid, as is every part of one", () => {
  const blocks = PAGES.flatMap((page) => blocksOf(page).map((block) => ({ page, ...block })));
  expect(blocks.filter(({ language }) => language === "yaml").length).toBeGreaterThan(10);
  const place = ({ page, text }) => `${page}, the block "${text.split("\n")[0]}"`;
  expect(blocks.flatMap((block) => faultsOf(block).map((fault) => `${place(block)}: ${fault}`))).toEqual([]);
}, 30_000);

test("every relative link resolves, to the heading that it names", () => {
  const links = PAGES.flatMap((page) => linksOf(page).map((link) => [page, link]));
  expect(links.length).toBeGreaterThan(50);
  expect(links.filter(([page, link]) => !resolves(page, link)).map((pair) => pair.join(": "))).toEqual([]);
}, 30_000);

test.each(["absent.md", "definitions.md#absent", "#absent", "../../"])("a link to %s would be caught", (link) => {
  expect(resolves("docs/agents.md", link)).toBe(false);
});

test.each([
  ["yaml", "{ name: p, nodes: { a: { type: choice, next: b } } }", "not a node"],
  ["yaml", "a: { type: agent, promt: Go, next: b }", "promt"],
  ["yaml", "a: { type: agent, prompt: '{{ 1 + }}', next: b }", "bad expression"],
  ["yaml", "next: [{ when: 'true', to: a }]", "default"],
  ["yaml", "budget: { cals: 1 }", "cals"],
  ["yaml", "{ process: p, scenarios: [{ name: s, expct: {} }] }", "expct"],
  ["yaml", "services: {}", "no part of a definition"],
  ["json", '{ "name": "p", "nodes": {} }', "must hold a node"],
  ["ts", 'const p = defineProcess({ name: "p", nodes: { a: { type: "choice", next: "a" } } });', "end"],
])("a fault in the %s block %s would be caught", (language, text, word) => {
  expect(faultsOf({ language, text }).join()).toContain(word);
});
