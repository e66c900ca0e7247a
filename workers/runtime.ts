import { IllegalStateError } from "@temporalio/common";
import { type LogLevel, makeTelemetryFilterString, Runtime } from "@temporalio/worker";
import type { Logger } from "../infra/log.ts";
import { messageOf } from "../workflows/contract/errors.ts";

/** The SDK warns of this for every role but `workflow`. */
const ACTIVITIES_ONLY = "No workflows registered";

/**
 * The SDK has one runtime in a process, and a program that embeds the workers may have made it already. Signals are left
 * to the program, which has more to stop than workers.
 */
export function installRuntime(logger: Logger): void {
  const log = (level: LogLevel, message: string, { error, taskToken, ...meta }: Record<string, unknown> = {}): void =>
    logger[message.startsWith(ACTIVITIES_ONLY) ? "debug" : (level.toLowerCase() as Lowercase<LogLevel>)](
      { ...meta, ...(error !== undefined && { error: messageOf(error) }) },
      message,
    );
  try {
    Runtime.install({
      shutdownSignals: [],
      logger: {
        log,
        trace: (message, meta) => log("TRACE", message, meta),
        debug: (message, meta) => log("DEBUG", message, meta),
        info: (message, meta) => log("INFO", message, meta),
        warn: (message, meta) => log("WARN", message, meta),
        error: (message, meta) => log("ERROR", message, meta),
      },
      telemetryOptions: {
        logging: { forward: {}, filter: makeTelemetryFilterString({ core: "WARN", other: "ERROR" }) },
      },
    });
  } catch (error) {
    if (!(error instanceof IllegalStateError)) throw error;
  }
}
