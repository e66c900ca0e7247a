import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const EXAMPLE = "examples/writer";

test("the writer takes nothing of the engine but the package's entries", () => {
  const imported = readdirSync(EXAMPLE, { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join(EXAMPLE, name))
    .flatMap((file) =>
      Array.from(readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g), ([, path]) =>
        join(dirname(file), path),
      ),
    );
  expect(new Set(imported.filter((path) => !path.startsWith(EXAMPLE)))).toEqual(
    new Set(["client/index.ts", "client/hosting/index.ts"]),
  );
});
