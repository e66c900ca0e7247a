/** Each import rule is shown a small tree that breaks it. */
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";

const LIBRARIES = ["pg", "openai", "@temporalio/activity", "@temporalio/workflow", "marked"];

/** An import reads `FILE > FILE OR LIBRARY`, or with `~` if it takes only types. */
const BROKEN: [rule: string, ...imports: string[]][] = [
  ["logic-uses-no-driver", "activities/logic/a/one.ts > infra/database/database.ts"],
  ["logic-uses-no-driver", "activities/logic/a/two.ts ~ infra/database/database.ts"],
  ["logic-uses-no-driver", "activities/logic/a/three.ts ~ activities/files/files.ts"],
  ["logic-uses-only-pure-libraries", "activities/logic/a/four.ts > pg"],
  ["logic-uses-only-pure-libraries", "activities/logic/a/five.ts ~ openai"],
  ["logic-uses-only-pure-libraries", "activities/logic/a/six.ts > @temporalio/activity"],
  ["logic-uses-only-pure-libraries", "activities/logic/a/seven.ts > node:fs"],
  ["testing", "client/testing/one.ts > activities/files/files.ts"],
  ["authoring", "client/authoring/one.ts > activities/files/files.ts"],
  ["hosting", "client/hosting/one.ts > client/cli/common/output.ts"],
  ["workflows-stand-alone", "workflows/engine/core/one.ts ~ activities/logic/b/pure.ts"],
  ["the-engine-knows-no-node", "workflows/engine/flow/one.ts ~ workflows/nodes/behaviours.ts"],
  ["engine-layers", "workflows/engine/calls/one.ts ~ workflows/engine/commands/two.ts"],
  ["nodes-use-only-the-node-api", "workflows/nodes/one.ts ~ workflows/engine/tree/two.ts"],
  ["sealed-engines-stand-alone", "workflows/sealed/one.ts > workflows/contract/json.ts"],
  ["only-the-shell-uses-the-shell", "workflows/patterns/one.ts > workflows/sealed/two.ts"],
  ["only-the-shell-calls-temporal", "workflows/engine/core/two.ts > @temporalio/workflow"],
  ["no-folder-circles", "infra/a/one.ts > infra/b/two.ts", "infra/b/three.ts ~ infra/a/four.ts"],
  ["no-folder-circles", "infra/c/one.ts > infra/c/inner/two.ts", "infra/c/inner/three.ts > infra/c/four.ts"],
  [
    "no-folder-circles",
    "infra/d/one.ts > infra/e/two.ts",
    "infra/e/three.ts > infra/f/four.ts",
    "infra/f/five.ts > infra/d/six.ts",
  ],
];
const ALLOWED = [
  "activities/logic/b/pure.ts > marked",
  "activities/logic/b/pure.ts > workflows/contract/json.ts",
  "activities/files/files.ts > activities/logic/b/pure.ts",
  "client/testing/two.ts > activities/logic/b/pure.ts",
  "client/authoring/two.ts > activities/logic/b/pure.ts",
  "workflows/sealed/two.ts > @temporalio/workflow",
  "workflows/nodes/two.ts > workflows/engine/node-api.ts",
  "workers/one.ts > workers/chores/two.ts",
];

const root = mkdtempSync(join(tmpdir(), "imports-"));
let report: string[];

function append(file: string, text: string): void {
  mkdirSync(dirname(join(root, file)), { recursive: true });
  writeFileSync(join(root, file), text, { flag: "a" });
}

beforeAll(() => {
  append("package.json", JSON.stringify({ dependencies: Object.fromEntries(LIBRARIES.map((name) => [name, "1"])) }));
  for (const name of LIBRARIES) append(`node_modules/${name}/index.js`, "");
  for (const line of [...BROKEN.flatMap(([, ...imports]) => imports), ...ALLOWED]) {
    const [from, kind, to] = line.split(" ");
    if (to.endsWith(".ts")) append(to, "");
    const target = to.endsWith(".ts") ? `./${relative(dirname(from), to)}` : to;
    append(from, kind === "~" ? `import type { T } from "${target}";\n` : `import "${target}";\n`);
  }
  const args = [
    "--import",
    join(process.cwd(), "node_modules/tsx/dist/loader.mjs"),
    join(process.cwd(), "packaging/imports.ts"),
  ];
  const { status, stderr } = spawnSync(process.execPath, args, { cwd: root, encoding: "utf8" });
  expect(status).toBe(1);
  report = stderr.trim().split(/\n(?! )/);
}, 60_000);
afterAll(() => rmSync(root, { recursive: true }));

test.each(BROKEN)("%s refuses %s", (rule, ...imports) => {
  const sources = imports.map((line) => `${line.split(" ")[0]} →`);
  const matching = report.filter((one) => one.startsWith(`${rule}:`) && sources.every((from) => one.includes(from)));
  expect(matching).toHaveLength(1);
});

test("what the rules allow is not reported", () => {
  const sources = ALLOWED.map((line) => `${line.split(" ")[0]} →`);
  expect(report.filter((one) => sources.some((from) => one.includes(from)))).toEqual([]);
});
