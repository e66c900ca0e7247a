/** Gives up at the time limit or when `stopping` aborts, whether or not `work` heeds its signal. */
export async function inTime<T>(
  what: string,
  timeoutMs: number,
  stopping: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const { signal } = controller;
  const stop = (): void => controller.abort(new Error("its worker is stopping"));
  const timer = setTimeout(
    () => controller.abort(new Error(`${what} took longer than ${timeoutMs / 1000} s`)),
    timeoutMs,
  );
  stopping?.addEventListener("abort", stop);
  try {
    const aborted = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    return await Promise.race([aborted, work(signal)]);
  } finally {
    clearTimeout(timer);
    stopping?.removeEventListener("abort", stop);
  }
}
