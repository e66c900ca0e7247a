import { mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { configure } from "../../infra/config/configuration.ts";
import { FILE_TOOLS } from "../../infra/config/file-tools.ts";
import { loadProcesses } from "../../infra/config/processes.ts";
import { createLogger } from "../../infra/log.ts";

test("STEPWELL_LOG is read in any case, and a level that does not exist is refused by name", () => {
  onTestFinished(() => vi.unstubAllEnvs());
  const levelFor = (given) => {
    vi.stubEnv("STEPWELL_LOG", given);
    return createLogger(String, "info").level;
  };
  expect(["", "DEBUG", "silent"].map(levelFor)).toEqual(["info", "debug", "silent"]);
  expect(() => levelFor("verbose")).toThrow(/STEPWELL_LOG cannot be "verbose". Known: trace, debug/);
});

test("among the processes, a broken link is a finding if it is named like a definition, and else passed over", () => {
  const folder = mkdtempSync(join(tmpdir(), "stepwell-links-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of ["notes.txt", "old.yaml"]) symlinkSync("gone", join(folder, name));
  expect(
    loadProcesses(configure({ processes: "." }, folder, undefined, {})).flatMap(({ findings }) => findings),
  ).toEqual([{ file: expect.stringMatching(/old\.yaml$/), path: "", message: "there is no such file" }]);
});

test("the pages of readFile end between characters, and add up to the file", async () => {
  const whole = `a${"😀".repeat(15_000)}`;
  const { run } = FILE_TOOLS.find(({ name }) => name === "readFile");
  const page = (offset) => run({ name: "a.txt", offset }, { files: { read: async () => Buffer.from(whole) } });
  const first = await page(0);
  expect(first.text.isWellFormed()).toBe(true);
  expect(first.text + (await page(first.nextOffset)).text).toBe(whole);
});

test("the Compose file puts no value that may be empty in the place of the project's own", () => {
  const { "x-environment": shared } = parse(readFileSync("deploy/compose/compose.yaml", "utf8"), { merge: true });
  expect(Object.values(shared).filter((value) => /\$\{\w+(:?-)?\}/.test(value))).toEqual([]);
});
