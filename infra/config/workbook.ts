import type { Sheet } from "../conversion/jobs.ts";
import { MIB } from "../conversion/limits.ts";
import { runSync } from "../conversion/run.ts";
import { readBytes } from "./text-file.ts";

const WORKBOOK_BYTES = 16 * MIB;

/**
 * The visible sheets of an .xlsx file. `rows[0][0]` is A1, empty rows keep their places, and all rows of a sheet are
 * equally long. A cell is its value, whatever its format: "1234.5", "0.15" for 15%, "2026-03-01",
 * "2026-03-01T09:30:00", "09:30:00", "true", or "" for none. Each cell of a merged range has the range's value.
 *
 * Each call starts a child process. Throws `INVALID_INPUT` or `TOO_LARGE`, with a message that leaves out the path, as
 * `readTextFile` does.
 */
export function readWorkbookFile(path: string): Sheet[] {
  return runSync("cells", { bytes: readBytes(path, WORKBOOK_BYTES) });
}
