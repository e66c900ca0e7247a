/** `npm run claims [FOLDER]`: brings everything up, and takes one claim to its payment and another to its withdrawal. */
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { say } from "../../client/cli/common/output.ts";
import { startStack } from "../../client/hosting/stack.ts";
import { configure } from "../../infra/config/configuration.ts";
import { startStandIns } from "./neighbours.ts";
import { claimsConfig } from "./settings.ts";
import { paidClaim, withdrawnClaim } from "./story.ts";

const folder = process.argv[2] ?? mkdtempSync(join(tmpdir(), "stepwell-claims-"));
const standIns = await startStandIns();
const configuration = configure(
  claimsConfig(standIns),
  fileURLToPath(new URL(".", import.meta.url)),
  undefined,
  process.env,
);
say("Starting Temporal, the stores and the workers. The first start takes longest.");
const stack = await startStack(configuration, {
  data: join(folder, "data"),
  port: 0,
  ui: false,
  logLevel: "error",
  notify: say,
});
try {
  const stage = { stepwell: stack.stepwell, records: stack.records, standIns, say };
  await paidClaim(stage, "C-1042", join(folder, "C-1042.audit.zip"));
  await withdrawnClaim(stage, "C-1043");
} finally {
  await stack.stop();
  standIns.stop();
}
process.exit();
