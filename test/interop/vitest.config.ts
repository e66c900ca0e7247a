import { defineConfig } from "vitest/config";
import { SHORT_LIVED } from "../setup/node-flags.ts";

export default defineConfig({
  test: {
    // Not named *.test.ts, which `npm test` would pick up.
    include: ["test/interop/clients.ts"],
    globalSetup: "test/setup/global.ts",
    execArgv: SHORT_LIVED,
    testTimeout: 600_000,
    hookTimeout: 120_000,
  },
});
