import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (file) => readFileSync(file, "utf8");
const hadolint = (input) => spawnSync("hadolint", ["--no-color", "-"], { input, encoding: "utf8" });

test.each(["Dockerfile", "deploy/project/Dockerfile", "deploy/compose/minio.Dockerfile"])(
  "%s passes hadolint",
  (file) => {
    expect(hadolint(read(file))).toMatchObject({ status: 0, stdout: "" });
  },
);

test("hadolint refuses a misspelt instruction", () => {
  expect(hadolint(read("Dockerfile").replace("WORKDIR", "WORKDRI")).status).toBe(1);
});

test("the image has the package's version, and its command is the package's", () => {
  const { version, bin } = JSON.parse(read("package.json"));
  expect(read("Dockerfile")).toContain(`ln -s ../stepwell/${bin.stepwell} `);
  expect(read("deploy/project/Dockerfile")).toContain(`FROM stepwell:${version}\n`);
  expect(read("deploy/compose/compose.yaml")).toContain(`image: stepwell:${version}\n`);
});
