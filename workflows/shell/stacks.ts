/**
 * The SDK captures a stack trace for every promise, to answer the `__stack_trace` query. That is a third of the time
 * that this workflow takes, and would always show the same loop, since an instance's position is in its state.
 * So stacks are off in the sandbox, except in the core, where one locates a broken invariant.
 */
const FRAMES = 20;

export function dropStacks(): void {
  Reflect.set(Error, "stackTraceLimit", undefined);
}

export function withStacks<T>(run: () => T): T {
  Reflect.set(Error, "stackTraceLimit", FRAMES);
  try {
    return run();
  } finally {
    dropStacks();
  }
}
