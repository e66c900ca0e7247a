/** The whole engine inside a program of your own, as `stepwell dev` runs it. */
import { join, resolve } from "node:path";
import type { Records } from "./sdk/records.ts";
import type { Stepwell } from "./sdk/stepwell.ts";

export interface EmbeddedOptions {
  /** The configuration's file. Default: the one in the working folder. */
  config?: string | undefined;
  /** Where local stores keep their files. Default: `.stepwell` beside the configuration. */
  data?: string | undefined;
  /** Of the HTTP server. Default: any that is free. */
  port?: number | undefined;
  /** Is told of an installation, and of a model that is scripted. */
  notify?: ((line: string) => void) | undefined;
}

export interface Embedded {
  stepwell: Stepwell;
  records: Records;
  stop(): Promise<void>;
}

/** Starts what the configuration and the environment do not point at, deploys the processes, and runs every worker. */
export async function startEmbedded(options: EmbeddedOptions = {}): Promise<Embedded> {
  // A program that only uses the SDK must not pay for loading the workers.
  const [{ loadConfiguration }, { startStack }] = await Promise.all([
    import("../infra/config/load.ts"),
    import("./cli/stack.ts"),
  ]);
  const configuration = await loadConfiguration(options.config);
  const { port = 0, notify = (): void => undefined } = options;
  const data = resolve(options.data ?? join(configuration.folder, ".stepwell"));
  const { stepwell, records, stop } = await startStack(configuration, { data, port, notify, logLevel: "error" });
  return { stepwell, records, stop };
}
