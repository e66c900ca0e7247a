import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { program } from "../../client/cli/program.ts";
import { EXAMPLE, flows, model, nodes } from "./models.ts";

let out = "";
beforeEach(() => {
  out = mkdtempSync(join(tmpdir(), "stepwell-import-"));
});
afterEach(() => rmSync(out, { recursive: true }));

async function stepwell(...args) {
  let text = "";
  vi.spyOn(process.stdout, "write").mockImplementation((more) => {
    text += more;
    return true;
  });
  vi.spyOn(process.stderr, "write").mockReturnValue(true);
  try {
    await program().parseAsync(args, { from: "user" });
    return { text, code: process.exitCode ?? 0 };
  } finally {
    vi.restoreAllMocks();
    process.exitCode = undefined;
  }
}

test("validate points at each blank, and deploy refuses it, until it is filled in", async () => {
  const { text, code } = await stepwell("import", EXAMPLE, "--out", out);
  const file = join(out, "expense_claim.yaml");
  expect(code).toBe(0);
  expect(text).toContain(`wrote ${file}`);
  expect(text).toContain(`${EXAMPLE}:24: dataStoreReference store-1 "Ledger"`);

  const yaml = readFileSync(file, "utf8");
  const line = yaml.split("\n").findIndex((one) => one.includes("TODO(")) + 1;
  const finding = `${file}:${line}:5: node "pay_out": tool is a blank to fill in: the tool that does this`;
  expect(text).toContain(finding);
  expect(await stepwell("validate", file)).toEqual({ text: `${finding}\n`, code: 1 });
  await expect(stepwell("deploy", file)).rejects.toMatchObject({ code: "INVALID_DEFINITION", message: finding });

  writeFileSync(file, yaml.replace(/TODO\(.*/, "payOut"));
  expect(readFileSync(file, "utf8")).toBe(readFileSync("examples/bpmn/processes/expense_claim.yaml", "utf8"));
  expect((await stepwell("validate", file)).code).toBe(0);
}, 30_000);

test("one file that exists keeps all from being written, unless it is forced", async () => {
  const [source, kept] = [join(out, "two.bpmn"), join(out, "main_inner.yaml")];
  writeFileSync(source, model([`<subProcess id="inner" name="inner">${nodes({ task: "a" })}</subProcess>`]));
  writeFileSync(kept, "mine");
  await expect(stepwell("import", source, "--out", out)).rejects.toMatchObject({ code: "ALREADY_EXISTS" });
  expect([readFileSync(kept, "utf8"), existsSync(join(out, "main.yaml"))]).toEqual(["mine", false]);

  const { text } = await stepwell("import", source, "--out", out, "--force", "--assignees", "role:clerk", "--json");
  expect(JSON.parse(text)).toMatchObject({ ok: true, written: [{ name: "main" }, { file: kept }], findings: [] });
  expect(readFileSync(kept, "utf8")).toContain("assignees: role:clerk");
});

test("a blank duration or condition is reported once, and hides no finding about structure", async () => {
  const source = join(out, "late.bpmn");
  const timer = '<boundaryEvent id="t" attachedToRef="a"><timerEventDefinition/></boundaryEvent>';
  writeFileSync(
    source,
    model([nodes({ start: "s", xor: "x", task: "a dead", end: "e" }), timer, flows("s>x>a>e x>e t>e dead>e")]),
  );
  const { findings } = JSON.parse(
    (await stepwell("import", source, "--out", out, "--assignees", "ann", "--json")).text,
  );
  expect(findings.map(({ node, path, message }) => `${node} ${path} ${message.slice(0, 17)}`)).toEqual([
    "x next[0].when is a blank to fil",
    "a timeout is a blank to fil",
    "dead  cannot be reached",
  ]);
});

test("a missing file, a folder and a model without steps each say so", async () => {
  await expect(stepwell("import", join(out, "none.bpmn"))).rejects.toThrow(/none.bpmn: there is no such file/);
  await expect(stepwell("import", out)).rejects.toThrow(/not a file/);
  writeFileSync(join(out, "empty.bpmn"), model([]));
  expect(await stepwell("import", join(out, "empty.bpmn"), "--out", out)).toMatchObject({
    code: 1,
    text: expect.stringContaining("no process with steps"),
  });
});

test("a rule task takes its rules from a DMN file beside the model", async () => {
  const rule = "<rule><inputEntry><text>&gt; 5</text></inputEntry><outputEntry><text>true</text></outputEntry></rule>";
  const table = `<input><inputExpression><text>sum</text></inputExpression></input><output name="large"/>${rule}`;
  writeFileSync(
    join(out, "size.dmn"),
    `<definitions><decision id="size"><decisionTable>${table}</decisionTable></decision></definitions>`,
  );
  writeFileSync(join(out, "rules.bpmn"), model(['<businessRuleTask id="a" c:decisionRef="size"/>']));
  const { text } = await stepwell("import", join(out, "rules.bpmn"), "--out", out, "--json");
  expect(JSON.parse(text)).toMatchObject({ listed: [], findings: [] });
  expect(readFileSync(join(out, "main.yaml"), "utf8")).toContain('- { sum: "> 5", large: true }');
});
