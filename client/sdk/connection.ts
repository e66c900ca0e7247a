/** Connecting to Temporal, and saying why that failed. */
import { Connection, type ConnectionOptions, isGrpcServiceError, makeGrpcRetryInterceptor } from "@temporalio/client";
import { loadClientConnectConfig } from "@temporalio/envconfig";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { closable } from "./closable.ts";
import { translate, unreachable } from "./failures.ts";
import { retryOptions } from "./turns.ts";

const CONNECT_MS = 5000;
const PROBE_MS = 10_000;
/** The gRPC codes for permission denied and unauthenticated. */
const REFUSED: number[] = [7, 16];
const NOBODY_THERE = /ECONNREFUSED|ENOTFOUND|UNREACH|ETIMEDOUT|Name resolution|Deadline exceeded/i;

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/;

type Settings = ConnectionOptions & { address: string };

/** Temporal's standard variables. An empty one counts as not set, which is how Compose passes on a missing one. */
export function temporalEnvironment(): ReturnType<typeof loadClientConnectConfig> {
  const set = Object.entries(process.env).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : []));
  return loadClientConnectConfig({ overrideEnvVars: Object.fromEntries(set) });
}

/** gRPC's client would send even these through `https_proxy`, although the workers' own connection never goes there. */
function withoutProxyIfNear(settings: Settings): Settings {
  const isNear = !(settings.tls ?? settings.apiKey) || LOOPBACK.test(settings.address);
  return isNear ? { ...settings, channelArgs: { "grpc.enable_http_proxy": 0, ...settings.channelArgs } } : settings;
}

export async function openConnection(given: Settings): Promise<Connection> {
  const settings = withoutProxyIfNear(given);
  const { address, tls, apiKey } = settings;
  try {
    const interceptors = [closable(makeGrpcRetryInterceptor(retryOptions()))];
    return await Connection.connect({ connectTimeout: CONNECT_MS, interceptors, ...settings });
  } catch (cause) {
    const answer = (cause as Error).cause;
    if (isGrpcServiceError(answer) && REFUSED.includes(answer.code)) throw translate(cause, address, "");
    const reason = await reasonFor(settings);
    if (!reason || NOBODY_THERE.test(reason)) throw unreachable(address, cause);
    const advice =
      (tls ?? apiKey)
        ? "Check TEMPORAL_TLS_*: the authority, the server's name and the client certificate."
        : "Check TEMPORAL_ADDRESS. If it wants TLS, set TEMPORAL_TLS=true, TEMPORAL_API_KEY or TEMPORAL_TLS_*.";
    throw new StepwellError("UNAVAILABLE", `Temporal at ${address} cannot be reached (${reason}). ${advice}`, {
      cause,
    });
  }
}

/** Connecting reports only that time ran out. A call that is not retried reports what went wrong. */
async function reasonFor(settings: Settings): Promise<string | undefined> {
  let probe: Connection | undefined;
  try {
    // With the failed connection's own socket, it would hear only that there has been an error, and not which.
    const channelArgs = { ...settings.channelArgs, "grpc.use_local_subchannel_pool": 1 };
    const opened = Connection.lazy({ ...settings, channelArgs, interceptors: [] });
    probe = opened;
    await opened.withDeadline(Date.now() + PROBE_MS, () => opened.workflowService.getSystemInfo({}));
    return undefined;
  } catch (error) {
    if (!isGrpcServiceError(error)) return undefined;
    const last = error.details.replace(/^.*Last error: (Error: )?|\.?\s*Resolution note:.*$/gs, "");
    return /SSL routines:\w*:([^:]+)/.exec(last)?.[1] ?? (/^(null|Failed to connect)/.test(last) ? "it hung up" : last);
  } finally {
    await probe?.close();
  }
}
