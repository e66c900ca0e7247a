import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Not named *.test.ts, which `npm test` would pick up.
    include: ["test/interop/clients.ts"],
    globalSetup: "test/setup/global.ts",
    testTimeout: 600_000,
    hookTimeout: 120_000,
  },
});
