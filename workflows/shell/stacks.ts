/**
 * The SDK captures a stack trace for every promise, to answer the `__stack_trace` query. That is slow, and would always
 * show the same loop, since an instance's position is in its state. The sandbox has frozen `Error.stackTraceLimit`, so
 * this goes by how the SDK asks: with a `new Error()` that has no message. Every other error keeps its stack.
 */
export function dropPromiseStacks(): void {
  globalThis.Error = new Proxy(Error, {
    construct: (native, args, target): object =>
      args.length === 0 && target === Error ? Object.create(native.prototype) : Reflect.construct(native, args, target),
  });
}
