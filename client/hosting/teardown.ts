/** Things to stop, in the reverse of the order that they started in. */
export class Teardown {
  readonly #steps: (() => unknown)[] = [];

  add(step: () => unknown): void {
    this.#steps.unshift(step);
  }

  async run(): Promise<void> {
    // One that fails must not leave the rest running.
    for (const step of this.#steps.splice(0)) await Promise.allSettled([(async () => step())()]);
  }
}

/** Stops what `use` has started, however it ends. */
export async function withTeardown<T>(use: (teardown: Teardown) => Promise<T>): Promise<T> {
  const teardown = new Teardown();
  try {
    return await use(teardown);
  } finally {
    await teardown.run();
  }
}
