import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: [
      // Not named *.test.ts, which `npm test` would pick up.
      "test/deploy/{backup,compose,dockerfiles,kubernetes,tls}.ts",
      // The suites of objects and of files, once more on SeaweedFS.
      "test/{infra,integration}/stores.test.ts",
    ],
    globalSetup: "test/deploy/seaweedfs.ts",
    setupFiles: "test/setup/each-file.ts",
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    maxConcurrency: 20,
  },
});
