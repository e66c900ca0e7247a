import { defineConfig } from "vitest/config";

const INTEGRATION = ["test/infra/**/*.test.ts", "test/integration/**/*.test.ts"];

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["test/**/*.test.ts"], exclude: INTEGRATION } },
      {
        test: {
          name: "integration",
          include: INTEGRATION,
          globalSetup: "test/setup/global.ts",
          testTimeout: 60_000,
          hookTimeout: 60_000,
          maxWorkers: 2,
          // Projects that differ in their number of workers cannot run at the same time.
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
