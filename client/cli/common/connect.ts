import { clientOptions } from "../../../infra/config/client-options.ts";
import type { Configuration } from "../../../infra/config/configuration.ts";
import { loadConfiguration } from "../../../infra/config/load.ts";
import { TASK_QUEUES } from "../../../workflows/contract/temporal.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { Records } from "../../sdk/records.ts";
import { Stepwell } from "../../sdk/stepwell.ts";
import type { Printing } from "./output.ts";

export interface Options extends Printing {
  config?: string;
}

/** The options of a command that calls the HTTP server in somebody's name. */
export type Calling = Options & { tenant?: string; actor?: string };

export function connect(configuration: Configuration): Promise<Stepwell> {
  return Stepwell.connect(clientOptions(configuration));
}

export async function withStepwell<T>(
  options: Options,
  use: (stepwell: Stepwell, configuration: Configuration) => Promise<T>,
): Promise<T> {
  const configuration = await loadConfiguration(options.config);
  const stepwell = await connect(configuration);
  return use(stepwell, configuration).finally(() => stepwell.close());
}

/**
 * The HTTP server that the configuration names. Failing that, when it names a Temporal server, the `stepwell dev` that
 * works for that server: its workers carry its URL in their names. So one address is enough to reach both.
 */
export async function recordsFor({ url, temporal, apiKey: token }: Configuration): Promise<Records> {
  if (url !== undefined || temporal.address === undefined) return new Records(url, { token });
  const stepwell = await Stepwell.connect(temporal);
  const { pollers = [] } = await stepwell.temporal.workflowService
    .describeTaskQueue({ namespace: temporal.namespace, taskQueue: { name: TASK_QUEUES.workflow } })
    .catch(() => ({ pollers: [] }))
    .finally(() => stepwell.close());
  const newestFirst = pollers.toSorted((a, b) => Number(b.lastAccessTime?.seconds) - Number(a.lastAccessTime?.seconds));
  return new Records(
    newestFirst.map(({ identity }) => / (http:\/\/127\.0\.0\.1:\d+)$/.exec(identity ?? "")?.[1]).find(Boolean),
    { token },
  );
}

/** For a command that needs nothing else of the configuration. */
export async function recordsOf({ config }: Options): Promise<Records> {
  return recordsFor(await loadConfiguration(config));
}

/** `process` reads "purchase" or "purchase@3". */
export async function deployedDefinition(records: Records, process: string): Promise<Definition> {
  const [name = "", version] = process.split("@");
  return (await records.json<{ definition: Definition }>(`/processes/${encodeURIComponent(name)}`, { version }))
    .definition;
}
