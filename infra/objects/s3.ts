import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type BucketItem, Client } from "minio";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { checkKey, checkPrefix } from "./keys.ts";
import type { ObjectStore } from "./object-store.ts";
import { busyStatus, codeOf, explain } from "./s3-failures.ts";
import { roleCredentials } from "./s3-role.ts";
import { s3Transport } from "./s3-transport.ts";

export interface S3Settings {
  /** A URL, or `host:port`. Without a scheme, HTTPS is used when the port is 443 or absent. */
  endpoint: string;
  bucket: string;
  accessKey?: string;
  secretKey?: string;
  /** In the place of the two keys: those of the platform's role. */
  credentials?: "role";
  region?: string;
  /** Whether the bucket's name goes in the path or before the host. Default: as the endpoint's provider needs it. */
  addressing?: "path" | "virtual";
}

const SILENCE_MS = 30_000;
const BUSY_PAUSE_MS = 100;
const MAX_BUCKET_TRIES = 5;

const RESET = ["ECONNRESET", "EPIPE"];
/** Alibaba OSS and Tencent COS. */
const ONLY_VIRTUAL = /\.(aliyuncs|myqcloud)\.com$/;
/** Asking for the region would need one more permission. */
const AMAZON_REGION = /\.([a-z]{2}(?:-[a-z]+)+-\d)\.(?:vpce\.)?amazonaws\.com(?:\.cn)?$/;
const BUCKET_RACED = ["BucketAlreadyOwnedByYou", "BucketAlreadyExists", "OperationAborted"];

/** Makes the bucket if it is missing. A request fails once the store has been silent for `silenceMs`. */
export async function openS3(settings: S3Settings, silenceMs: number = SILENCE_MS): Promise<ObjectStore> {
  const { bucket, accessKey, secretKey } = settings;
  const url = endpointUrl(settings.endpoint);
  const { region, isVirtual } = addressingOf(settings);
  const role = settings.credentials === "role" ? await roleCredentials() : undefined;
  const transport = s3Transport(url, silenceMs);
  let client: Client;
  try {
    client = new Client({
      endPoint: url.hostname.replace(/^\[|\]$/g, ""),
      port: Number(url.port),
      useSSL: url.protocol === "https:",
      pathStyle: !isVirtual,
      credentialsProvider: role,
      accessKey,
      secretKey,
      region,
      transport,
      transportAgent: transport.agent,
      // Its own retry skips socket errors, and writes to the console.
      retryOptions: { disableRetry: true },
    });
  } catch (error) {
    throw new StepwellError("INVALID_CONFIG", `S3_ENDPOINT cannot be used: ${messageOf(error)}.`);
  }

  /** `run` may be called twice, and the first call may have taken effect. */
  async function attempt<T>(run: () => Promise<T>): Promise<T> {
    try {
      // The client would ask too, but hides why that fails.
      await role?.getCredentials();
      return await run().catch(async (error: unknown) => {
        if (RESET.includes(codeOf(error))) transport.dropIdleConnections();
        else if (busyStatus(error) !== undefined) await sleep(BUSY_PAUSE_MS);
        else throw error;
        return run();
      });
    } catch (error) {
      throw explain(error, { url, bucket, isVirtual, hasRole: role !== undefined });
    }
  }

  await attempt(() => ensureBucket(client, bucket, region));
  return {
    async put(key: string, bytes: Uint8Array): Promise<void> {
      checkKey(key);
      const body = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
      await attempt(() => client.putObject(bucket, key, body, body.length));
    },
    async get(key: string): Promise<Uint8Array | null> {
      checkKey(key);
      return attempt(async () => {
        try {
          const response = (await client.getObject(bucket, key)) as IncomingMessage;
          const bytes = await buffer(response);
          // For the folder above an object, SeaweedFS gives an empty body and ETag where others give NoSuchKey.
          return bytes.length === 0 && response.headers.etag === '""' ? null : bytes;
        } catch (error) {
          // Not any 404: that may be a missing bucket, or a proxy's page.
          if (codeOf(error) === "NoSuchKey") return null;
          throw error;
        }
      });
    },
    async remove(key: string): Promise<void> {
      checkKey(key);
      await attempt(() => client.removeObject(bucket, key));
    },
    async list(prefix: string): Promise<string[]> {
      checkPrefix(prefix);
      const items: BucketItem[] = await attempt(() => client.listObjectsV2(bucket, prefix, true).toArray());
      return items.flatMap((item) => item.name ?? []).sort();
    },
  };
}

export function addressingOf({ endpoint, region, addressing }: S3Settings): {
  region: string | undefined;
  isVirtual: boolean;
} {
  const { hostname } = endpointUrl(endpoint);
  return {
    region: region ?? AMAZON_REGION.exec(hostname)?.[1],
    isVirtual: addressing === undefined ? ONLY_VIRTUAL.test(hostname) : addressing === "virtual",
  };
}

function endpointUrl(endpoint: string): URL {
  const scheme = endpoint.includes("://") ? "" : /:(?!443\b)\d+\/?$/.test(endpoint) ? "http://" : "https://";
  const url = URL.canParse(scheme + endpoint) ? new URL(scheme + endpoint) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  // The value is not repeated, since it may hold a secret.
  throw new StepwellError(
    "INVALID_CONFIG",
    "S3_ENDPOINT must look like https://host, http://host:9000 or host:9000, with no path or credentials.",
  );
}

/** Looks first, because credentials for one bucket often may not make buckets. */
async function ensureBucket(client: Client, bucket: string, region: string | undefined): Promise<void> {
  for (let tries = 1; !(await client.bucketExists(bucket)); tries++) {
    try {
      return await client.makeBucket(bucket, region);
    } catch (error) {
      if (!BUCKET_RACED.includes(codeOf(error)) || tries === MAX_BUCKET_TRIES) throw error;
      await sleep(BUSY_PAUSE_MS * tries);
    }
  }
}
