import { resolve } from "node:path";
import ts from "typescript";
import { beforeAll, expect, test } from "vitest";
import { call, callsNaming } from "./wrong-ids.ts";

const done = { type: "end" };
const OTHER_FAULTS = [
  [{ nodes: { done: { ...done, reslt: 1 } } }, "reslt"],
  [{ descripton: "", nodes: { done } }, "descripton"],
  [{ nodes: { a: { type: "choice", next: [{ wen: "true", to: "done" }] }, done } }, "wen"],
  [{ nodes: { a: { type: "choice" }, done } }, "next"],
  [{ nodes: { a: { type: "agnt" } } }, "agnt"],
  [{ extends: "task-tre" }, "task-tre"],
  [{ extends: "task-tree", start: "help", nodes: { help: null } }, "help"],
];
const chain = Array.from({ length: 200 }, (_, at) => [
  `n${at}`,
  { type: "agent", prompt: `{{ nodes.n${Math.max(at - 1, 0)} }}`, next: at < 199 ? `n${at + 1}` : "done" },
]);
const HEAD = 'import { defineProcess } from "stepwell";';
const WRITTEN = {
  "right.ts": `${callsNaming("done")}\n${call({ nodes: { ...Object.fromEntries(chain), done } })}`,
  "wrong.ts": callsNaming("nowhere"),
  "other.ts": [HEAD, ...OTHER_FAULTS.map(([definition]) => call(definition))].join("\n"),
};

const here = (name) => resolve(import.meta.dirname, name);
const errors = {};

beforeAll(() => {
  const root = here("../..");
  const { config } = ts.readConfigFile(`${root}/tsconfig.json`, ts.sys.readFile);
  const paths = {
    stepwell: [`${root}/client/index.ts`],
    "stepwell/testing": [`${root}/client/testing/index.ts`],
    "stepwell/workers": [`${root}/client/hosting/index.ts`],
  };
  const options = { ...ts.convertCompilerOptionsFromJson(config.compilerOptions, root).options, paths };
  const host = ts.createCompilerHost(options);
  const texts = new Map(Object.entries(WRITTEN).map(([name, text]) => [here(name), text]));
  host.readFile = (file) => texts.get(file) ?? ts.sys.readFile(file);
  const names = [...Object.keys(WRITTEN), "typed.ts"];
  const program = ts.createProgram(names.map(here), options, host);
  for (const name of names) {
    const file = program.getSourceFile(here(name));
    errors[name] = program.getSemanticDiagnostics(file).map(({ start, messageText }) => ({
      line: file.getLineAndCharacterOfPosition(start).line,
      text: ts.flattenDiagnosticMessageText(messageText, "\n"),
    }));
  }
}, 180_000);

function isReported(name, line, word) {
  return errors[name].some((error) => error.line === line && error.text.includes(word));
}

test("start, result and commands have the types of their process", () => {
  expect(errors["typed.ts"]).toEqual([]);
});

test("a right node id compiles in every place, as do 200 nodes", () => {
  expect(errors["right.ts"]).toEqual([]);
});

test("a wrong node id is an error that names it, in every place", () => {
  const lines = WRITTEN["wrong.ts"].split("\n");
  expect(lines.filter((_, line) => line > 0 && !isReported("wrong.ts", line, "nowhere"))).toEqual([]);
});

test("so is an unknown key, type or pattern, a missing key, and a node that was removed", () => {
  expect(OTHER_FAULTS.filter(([, word], at) => !isReported("other.ts", at + 1, word))).toEqual([]);
});
