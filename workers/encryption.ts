import type { WorkerOptions } from "@temporalio/worker";
import { PayloadCipher } from "../client/sdk/encryption.ts";
import type { Configuration } from "../infra/config/configuration.ts";
import type { Role } from "../workflows/contract/temporal.ts";
import { SEALED_FAILURES, workflowBundle } from "./bundle.ts";

/** What changes in a worker when payloads are encrypted. */
export async function encryptionOptions(
  role: Role,
  { encryptionKeys }: Configuration,
): Promise<Partial<WorkerOptions>> {
  if (encryptionKeys.length === 0) return {};
  const payloadCodecs = [new PayloadCipher(encryptionKeys, "worker")];
  if (role !== "workflow") return { dataConverter: { payloadCodecs, failureConverterPath: SEALED_FAILURES } };
  return { dataConverter: { payloadCodecs }, workflowBundle: await workflowBundle("sealed") };
}
