import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { SHORT_LIVED } from "./test/setup/node-flags.ts";
import { LongestFirst } from "./test/setup/order.ts";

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

/** The two projects share one pool of workers, which they can only do if they agree on its size. */
const shared = {
  // Loading the engine and the tokenizer for each file would take longer than most files' tests.
  isolate: false,
  unstubEnvs: true,
  // More than there are cores, because the integration tests spend much of their time waiting.
  maxWorkers: Math.min(availableParallelism() + 2, 6),
  execArgv: SHORT_LIVED,
  // No test may ask the machine that it runs on for a cloud's credentials.
  env: { AWS_EC2_METADATA_DISABLED: "true" },
  testTimeout: 120_000,
  hookTimeout: 240_000,
};

const unit = {
  ...shared,
  name: "unit",
  include: ["test/**/*.test.ts"],
  exclude: [...INTEGRATION, MODEL],
  globalSetup: "test/setup/scratch.ts",
};

const integration = {
  ...shared,
  name: "integration",
  include: INTEGRATION,
  globalSetup: "test/setup/global.ts",
  setupFiles: "test/setup/each-file.ts",
};

export default defineConfig(({ mode }) =>
  mode === "model"
    ? { test: model }
    : { test: { sequence: { sequencer: LongestFirst }, projects: [{ test: unit }, { test: integration }] } },
);
