import { NativeConnection } from "@temporalio/worker";
import { isLoopback } from "../infra/config/forms.ts";
import type { TemporalSettings } from "../infra/config/temporal.ts";

/** The SDK compresses every message, which on one machine costs time and saves nothing. */
export function connectWorker(address: string, settings?: TemporalSettings["connection"]): Promise<NativeConnection> {
  const codec = isLoopback(address.replace(/:\d+$/, "")) ? "none" : "gzip";
  return NativeConnection.connect({ ...settings, address, grpcCompression: { codec } });
}
