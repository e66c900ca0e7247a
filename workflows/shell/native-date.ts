/**
 * The sandbox replaces `Date` with a function whose dates still name the native class as their constructor.
 * The CEL library knows a timestamp by its constructor, so it has to see the native class while it loads.
 * Import this before it, and call `restoreSandboxDate` afterwards.
 */
const sandboxDate = Date;
globalThis.Date = Date.prototype.constructor as DateConstructor;

export function restoreSandboxDate(): void {
  globalThis.Date = sandboxDate;
}
