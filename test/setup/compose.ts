/** Reads the Compose file without Compose. `npm run test:deploy` checks that the two read it alike. */
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseEnv } from "node:util";
import { parse } from "yaml";
import { tempDir } from "./services.ts";

export const COMPOSE_FOLDER = fileURLToPath(new URL("../../deploy/compose", import.meta.url));

/** What a user's first step writes to `.env`. */
export function newVariables(folder = tempDir()) {
  copyFileSync(join(COMPOSE_FOLDER, "new-env.sh"), join(folder, "new-env.sh"));
  execFileSync("sh", [join(folder, "new-env.sh")], { stdio: "pipe" });
  const lines = readFileSync(join(folder, ".env"), "utf8").trim().split("\n");
  return Object.fromEntries(lines.map((line) => line.split("=")));
}

/** The engine's `environment` includes optional.env, as for a project without a `.env` of its own. */
export function composeServices(variables) {
  const fill = (_all, name, kind, rest) => {
    if (!variables[name] && kind === "?") throw new Error(`${name} is not set: ${rest}`);
    return variables[name] || rest;
  };
  const filled = (_key, value) => (typeof value === "string" ? value.replace(/\$\{(\w+):([-?])(.*?)\}/g, fill) : value);
  const { services } = parse(readFileSync(join(COMPOSE_FOLDER, "compose.yaml"), "utf8"), { merge: true });
  const optional = parseEnv(readFileSync(join(COMPOSE_FOLDER, "optional.env"), "utf8"));
  for (const name of engineServices(services))
    services[name].environment = { ...optional, ...services[name].environment };
  return JSON.parse(JSON.stringify(services), filled);
}

/** The names of those that run the engine's image. */
export function engineServices(services) {
  return Object.keys(services).filter((name) => services[name].image?.startsWith("stepwell:"));
}
