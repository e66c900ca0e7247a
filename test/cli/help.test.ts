import { expect, onTestFinished, test, vi } from "vitest";
import { program } from "../../client/cli/program.ts";
import manifest from "../../package.json" with { type: "json" };

test.each([
  ["chat", "Steering instances:"],
  ["import", "Writing processes:"],
  ["pattern", "Writing processes:"],
  ["tree", "Looking at instances:"],
])("the help lists %s under %s", (name, heading) => {
  const sections = program().helpInformation().split("\n\n");
  expect(sections.find((section) => section.includes(`\n  ${name} `))?.split("\n")[0]).toBe(heading);
});

test("--version prints the package's version", () => {
  let printed = "";
  const cli = program().configureOutput({ writeOut: (text) => (printed += text) });
  expect(() => cli.parse(["--version"], { from: "user" })).toThrow(expect.objectContaining({ exitCode: 0 }));
  expect(printed).toBe(`${manifest.version}\n`);
});

test.each([
  [["decide", "r1", "approve"], "stepwell decide"],
  [["knowledge", "list", "--nothing"], "stepwell knowledge list"],
  [["autonomy", "cases", "triage.classify", "first"], "stepwell autonomy cases"],
  [["nothing"], "stepwell"],
])("a mistake in %j points to the help of %s", (args, path) => {
  vi.stubEnv("STEPWELL_ACTOR", undefined);
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  expect(() => program().parse(args, { from: "user" })).toThrow();
  expect(write).toHaveBeenLastCalledWith(`See ${path} --help.\n`);
});

test.each([
  [["upgrade", "purchase", "--version", "2", "--actor", "ann"], "commander.unknownOption"],
  [["decide", "--comment", "-Verify totals", "--actor", "ann"], "commander.missingArgument"],
])("%j is not taken for a request for the version", (args, code) => {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  expect(() => program().parse(args, { from: "user" })).toThrow(expect.objectContaining({ code, exitCode: 1 }));
});
