import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { migrate } from "../../infra/database/migrate.ts";
import { openPostgres } from "../../infra/database/postgres.ts";
import { unprivilegedAccount } from "../../infra/local/account.ts";
import { findPostgresFolder } from "../../infra/local/postgres-programs.ts";
import { findTemporalCli } from "../../infra/local/temporal-cli.ts";
import { COMPOSE_FOLDER, composeServices, engineServices, newVariables } from "../setup/compose.ts";
import { freshDatabaseUrl, freshNamespace, tempDir, temporalAddress } from "../setup/services.ts";

const read = (name) => readFileSync(join(COMPOSE_FOLDER, name), "utf8");
const variables = newVariables();

function config(input, given = variables) {
  const args = ["--project-directory", COMPOSE_FOLDER, "--env-file", "/dev/null", "--file", "-"];
  const env = { PATH: process.env.PATH, HOME: tempDir(), ...given };
  return spawnSync("docker-compose", [...args, "config", "--format", "json"], { input, env, encoding: "utf8" });
}

const resolved = config(read("compose.yaml"));

test("Compose accepts the file, and reads it as the topology test does", () => {
  expect(resolved).toMatchObject({ status: 0, stderr: "" });
  const [theirs, ours] = [JSON.parse(resolved.stdout).services, composeServices(variables)];
  expect(engineServices(theirs)).toEqual(engineServices(ours).sort());
  for (const name of engineServices(ours)) {
    expect(theirs[name]).toMatchObject({ command: ours[name].command.split(" "), environment: ours[name].environment });
  }
});

test("the keys in the project's .env reach every service, unless Compose's own .env has others", () => {
  const project = tempDir();
  const own = { STEPWELL_ENCRYPTION_KEY: "e".repeat(40), OPENAI_API_KEY: "of the project", STEPWELL_MODEL: "small" };
  const lines = Object.entries(own).map(([name, value]) => `${name}=${value}\n`);
  writeFileSync(join(project, ".env"), `${lines.join("")}STEPWELL_SIGNING_KEY=\n`);
  const given = { ...variables, STEPWELL_PROJECT: project, STEPWELL_MODEL: "large" };
  const { services } = JSON.parse(config(read("compose.yaml"), given).stdout);
  for (const name of engineServices(services)) {
    const { STEPWELL_SIGNING_KEY } = variables;
    expect(services[name].environment).toMatchObject({ ...own, STEPWELL_MODEL: "large", STEPWELL_SIGNING_KEY });
    expect(services[name].environment).not.toHaveProperty("POSTGRES_PASSWORD");
  }
});

test("Compose refuses a misspelt key, and a start without secrets", () => {
  expect(config(read("compose.yaml").replace("read_only:", "readonly:")).stderr).toContain("readonly");
  expect(config(read("compose.yaml"), {})).toMatchObject({ status: 1, stderr: expect.stringContaining("new-env.sh") });
});

test("what it mounts and builds exists, and every port is on loopback", () => {
  for (const { volumes = [], build, ports = [] } of Object.values(JSON.parse(resolved.stdout).services)) {
    const files = volumes.flatMap(({ type, source }) => (type === "bind" ? source : []));
    if (build) files.push(join(build.context, build.dockerfile));
    expect(files.filter((file) => !existsSync(file))).toEqual([]);
    for (const port of ports) expect(port.host_ip).toBe("127.0.0.1");
  }
});

test("secrets are new each time, and never replaced", () => {
  const folder = tempDir();
  const values = [...Object.values(variables), ...Object.values(newVariables(folder))];
  expect(new Set(values).size).toBe(values.length);
  expect(() => newVariables(folder)).toThrow("left as it is");
});

test("the namespace's script may run again", async () => {
  const env = {
    PATH: `${dirname(await findTemporalCli())}:${process.env.PATH}`,
    HOME: tempDir(),
    TEMPORAL_ADDRESS: temporalAddress(),
    TEMPORAL_NAMESPACE: await freshNamespace(),
  };
  const script = join(COMPOSE_FOLDER, "temporal-namespace.sh");
  expect(spawnSync("sh", [script], { env, encoding: "utf8", timeout: 60_000 })).toMatchObject({ status: 0 });
});

test("the engine's database user can migrate its own database, and cannot open Temporal's", async () => {
  const url = new URL(await freshDatabaseUrl());
  const psql = join(await findPostgresFolder(unprivilegedAccount()), "psql");
  // The test server's superuser already has that name.
  const input = read("databases.sql").replace(/\bstepwell\b/g, "engine");
  execFileSync(psql, ["--no-psqlrc", "--set", "ON_ERROR_STOP=1", url.href], { input, env: variables });

  const open = (name) => openPostgres(`postgres://engine:${variables.STEPWELL_DATABASE_PASSWORD}@${url.host}/${name}`);
  const [own, temporal] = [open("engine"), open("temporal")];
  expect(await migrate(own).finally(() => own.close())).toContain("0001-initial.sql");
  await expect(temporal.query("select 1").finally(() => temporal.close())).rejects.toThrow("permission denied");
});
