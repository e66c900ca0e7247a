/** Runs `build` with a variable hidden. Both SDKs add headers from one when a client is made, and no option stops that. */
export function withoutVariable<T>(name: string, build: () => T): T {
  const value = process.env[name];
  if (value === undefined) return build();
  delete process.env[name];
  try {
    return build();
  } finally {
    process.env[name] = value;
  }
}
