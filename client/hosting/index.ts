/** `stepwell/workers`: the engine inside a program of the user's own. It handles no signal and never exits. */
import { join, resolve } from "node:path";
import { type Configuration, configure } from "../../infra/config/configuration.ts";
import { loadConfiguration } from "../../infra/config/load.ts";
import type { Config } from "../../infra/config/schema.ts";
import { remark } from "../../infra/system/terminal.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { ROLES, type Role } from "../../workflows/contract/temporal.ts";
import { suggest } from "../../workflows/contract/text.ts";
import type { Records } from "../sdk/records.ts";
import { lifeOf, type Service, type ServiceOptions, startService } from "./service.ts";
import { startStack } from "./stack.ts";

export type { Role, Service };

export type WorkersOptions = Partial<ServiceOptions>;

export interface DevOptions extends Pick<WorkersOptions, "http" | "logLevel" | "notify"> {
  /** Where everything is kept. Default: .stepwell beside the configuration. */
  data?: string | undefined;
}

export interface Dev extends Service {
  url: string;
  records: Records;
  /** Temporal's. */
  address: string;
}

/** An object's relative paths start from the working folder. */
async function configurationOf(config: Config | string | undefined): Promise<Configuration> {
  return config === undefined || typeof config === "string"
    ? loadConfiguration(config)
    : configure(config, process.cwd());
}

/** What `stepwell worker` runs, by default for every role. `config` is a configuration, or the path of its file. */
export async function startWorkers(config?: Config | string, options: WorkersOptions = {}): Promise<Service> {
  const { roles = ROLES, notify = remark, logLevel = "warn" } = options;
  const unknown = roles.find((role) => !ROLES.includes(role));
  if (unknown !== undefined)
    throw new StepwellError("INVALID_CONFIG", `"${unknown}" is not a role.${suggest(unknown, ROLES)}`);
  return startService(await configurationOf(config), { ...options, roles: [...new Set(roles)], notify, logLevel });
}

/** What `stepwell dev` runs, by default on free ports. It starts the services that the configuration does not name. */
export async function startDev(config?: Config | string, options: DevOptions = {}): Promise<Dev> {
  const configuration = await configurationOf(config);
  const { data = join(configuration.folder, ".stepwell"), http = { port: 0 }, notify = remark, logLevel } = options;
  const stack = await startStack(configuration, { ...http, data: resolve(data), ui: false, notify, logLevel });
  const { stepwell, records, address, monitorUrl, deployed } = stack;
  return { stepwell, records, address, url: records.url, monitorUrl, deployed, ...lifeOf(stack.stopped, stack.stop) };
}
