import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Not named *.test.ts, which `npm test` would pick up.
    include: ["test/install/installs.ts"],
    testTimeout: 300_000,
    hookTimeout: 900_000,
  },
});
