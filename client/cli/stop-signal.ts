/** Resolves on SIGINT or SIGTERM. A second one ends the process at once. */
export function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    let firstAt: number | undefined;
    const onSignal = (): void => {
      firstAt ??= Date.now();
      // npm passes on a Ctrl-C that the terminal has already delivered, which is not a second one.
      if (Date.now() - firstAt > 1000) process.exit(1);
      resolve();
    };
    process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  });
}
