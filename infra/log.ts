import { destination, type Logger, levels, pino } from "pino";
import { StepwellError } from "../workflows/contract/errors.ts";
import { suggest } from "../workflows/contract/text.ts";

export type { Logger };

const LEVELS = [...Object.keys(levels.values), "silent"];

/** JSON lines on standard error, which leaves standard output to a command's result. STEPWELL_LOG sets the level. */
export function createLogger(redact: (text: string) => string, standardLevel: string): Logger {
  const level = (process.env.STEPWELL_LOG || standardLevel).toLowerCase();
  if (!LEVELS.includes(level))
    throw new StepwellError("INVALID_CONFIG", `STEPWELL_LOG cannot be "${level}".${suggest(level, LEVELS)}`);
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
