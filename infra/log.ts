import { destination, type Logger, pino } from "pino";

export type { Logger };

/** JSON lines on standard error, which leaves standard output to a command's result. STEPWELL_LOG sets the level. */
export function createLogger(redact: (text: string) => string, standardLevel: string): Logger {
  const level = process.env.STEPWELL_LOG || standardLevel;
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: redact },
    },
    destination({ fd: 2, sync: true }),
  );
}
