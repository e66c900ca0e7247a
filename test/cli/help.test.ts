import { expect, test } from "vitest";
import { program } from "../../client/cli/program.ts";

test.each([
  ["chat", "Steering instances:"],
  ["import", "Writing processes:"],
  ["pattern", "Writing processes:"],
  ["tree", "Looking at instances:"],
])("the help lists %s under %s", (name, heading) => {
  const sections = program().helpInformation().split("\n\n");
  expect(sections.find((section) => section.includes(`\n  ${name} `))?.split("\n")[0]).toBe(heading);
});
