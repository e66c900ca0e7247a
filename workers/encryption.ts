import type { WorkerOptions } from "@temporalio/worker";
import { PayloadCipher } from "../client/sdk/encryption.ts";
import type { Configuration } from "../infra/config/configuration.ts";
import type { Role } from "../workflows/contract/temporal.ts";
import { ENCRYPTED_FAILURES } from "./bundle.ts";

/** What changes in a worker when payloads are encrypted. */
export function encryptionOptions(role: Role, { encryptionKeys }: Configuration): Partial<WorkerOptions> {
  if (encryptionKeys.length === 0) return {};
  const payloadCodecs = [new PayloadCipher(encryptionKeys, "worker")];
  // The workflow's bundle brings its own converter for failures.
  return { dataConverter: { payloadCodecs, ...(role !== "workflow" && { failureConverterPath: ENCRYPTED_FAILURES }) } };
}
