/** Starts the long files first, so that a run does not end with one of them on one core and the other cores idle. */
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** These take minutes, or mostly wait for programs and timers. Vitest goes by a file's size, which does not show that. */
const FIRST = [
  "test/property/business.test.ts",
  "test/browser/pages.test.ts",
  ...[
    "command-line",
    "authoring",
    "attachments",
    "parts",
    "topology",
    "released-folder",
    "simulator-records",
    "crashes",
  ].map((name) => `test/integration/${name}.test.ts`),
  "test/browser/",
  // The rest of this project comes before the other, because a worker is started anew at each change of project.
  "test/integration/",
  "test/infra/",
  "test/console/insights.test.ts",
  "test/property/",
  "test/gateway/",
  "test/package/",
  "test/conversion/",
  "test/hostile/",
];

function rankOf({ moduleId }: TestSpecification): number {
  const rank = FIRST.findIndex((path) => moduleId.includes(`/${path}`));
  return rank < 0 ? FIRST.length : rank;
}

export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((a, b) => rankOf(a) - rankOf(b));
  }
}
