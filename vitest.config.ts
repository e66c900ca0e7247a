import { defineConfig } from "vitest/config";

const INTEGRATION = [
  "test/infra/**/*.test.ts",
  "test/integration/**/*.test.ts",
  "test/browser/**/*.test.ts",
  "test/console/insights.test.ts",
];
const MODEL = "test/model/**/*.test.ts";

/** It calls a real model, which may cost money, so it exists only under `--mode model`. */
const model = {
  name: "model",
  include: [MODEL],
  globalSetup: ["test/model/endpoint.ts", "test/setup/global.ts"],
  setupFiles: "test/setup/each-file.ts",
  testTimeout: 300_000,
  hookTimeout: 120_000,
};

export default defineConfig(({ mode }) =>
  mode === "model"
    ? { test: model }
    : {
        test: {
          projects: [
            {
              test: {
                name: "unit",
                include: ["test/**/*.test.ts"],
                exclude: [...INTEGRATION, MODEL],
                testTimeout: 60_000,
                maxWorkers: "100%",
                // Loading the engine and the tokenizer for each file would take longer than most files' tests.
                isolate: false,
                unstubEnvs: true,
                globalSetup: "test/setup/scratch.ts",
              },
            },
            {
              test: {
                name: "integration",
                include: INTEGRATION,
                globalSetup: "test/setup/global.ts",
                setupFiles: "test/setup/each-file.ts",
                isolate: false,
                unstubEnvs: true,
                testTimeout: 60_000,
                hookTimeout: 60_000,
                // Two would leave two cores idle for a fifth of the time, while they wait for timers.
                maxWorkers: 3,
                // Projects that differ in their number of workers cannot run at the same time.
                sequence: { groupOrder: 1 },
              },
            },
          ],
        },
      },
);
