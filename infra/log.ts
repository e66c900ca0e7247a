import { destination, type Logger, pino } from "pino";

export type { Logger };

export function redactor(secrets: readonly string[]): (text: string) => string {
  return (text) => secrets.reduce((clean, secret) => clean.replaceAll(secret, "[secret]"), text);
}

/** JSON lines on standard error, which leaves standard output to a command's result. STEPWELL_LOG sets the level. */
export function createLogger(secrets: readonly string[], standardLevel: string): Logger {
  const level = process.env.STEPWELL_LOG || standardLevel;
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: redactor(secrets) },
    },
    destination({ fd: 2, sync: true }),
  );
}
