import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import type { WorkerOptions } from "@temporalio/worker";
import { PayloadCipher } from "../client/sdk/encryption.ts";
import type { Configuration } from "../infra/config/configuration.ts";
import type { Role } from "../workflows/contract/temporal.ts";
import { workflowBundle } from "./bundle.ts";

const SEALED_FAILURES = fileURLToPath(new URL(`./sealed-failures${extname(import.meta.url)}`, import.meta.url));

/** What changes in a worker when payloads are encrypted. */
export async function encryptionOptions(
  role: Role,
  { encryptionKeys }: Configuration,
): Promise<Partial<WorkerOptions>> {
  if (encryptionKeys.length === 0) return {};
  const payloadCodecs = [new PayloadCipher(encryptionKeys, "worker")];
  if (role !== "workflow") return { dataConverter: { payloadCodecs, failureConverterPath: SEALED_FAILURES } };
  return { dataConverter: { payloadCodecs }, workflowBundle: await workflowBundle(SEALED_FAILURES) };
}
