/** HTTP headers, for requests to models and to tools alike. */

const LONGEST_RETRY_AFTER_MS = 600_000;

/** The wait that a response asks for, in milliseconds. */
export function retryAfterOf(headers: Headers): number | undefined {
  const given = headers.get("retry-after") ?? "";
  const stated = Number.isNaN(Number(given)) ? Date.parse(given) - Date.now() : Number(given) * 1000;
  const ms = Number(headers.get("retry-after-ms")) || stated;
  return ms > 0 ? Math.min(Math.ceil(ms), LONGEST_RETRY_AFTER_MS) : undefined;
}

/** Whether it is one line of printable ASCII. */
export function fitsInHeader(value: string): boolean {
  return !/[^ -~]/.test(value);
}
