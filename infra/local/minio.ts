import { join, resolve } from "node:path";
import { messageOf } from "../../workflows/contract/errors.ts";
import { openS3, type S3Settings } from "../objects/s3.ts";
import { cacheFolder } from "./cache.ts";
import { fromCondaForge, type Notify, notInstalled } from "./install.ts";
import { freePort, LOOPBACK } from "./ports.ts";
import { onPath } from "./search-path.ts";
import { keptSecret } from "./secret.ts";
import { environmentWithout, type Service, type ServiceOptions, startService } from "./service.ts";

export interface LocalMinio extends Service {
  /** The bucket exists. The same again after a restart on the same folder and port. */
  settings: S3Settings & { accessKey: string; secretKey: string };
  port: number;
}

/** Starts MinIO on `dir`, without its console. */
export async function startMinio(options: ServiceOptions): Promise<LocalMinio> {
  const dir = resolve(options.dir);
  const program = await findMinio(options.notify);
  const port = options.port ?? (await freePort());
  const address = `${LOOPBACK}:${port}`;
  const settings = { endpoint: `http://${address}`, bucket: "stepwell", accessKey: "stepwell", secretKey: "" };
  const service = await startService({
    name: "MinIO",
    dir,
    ports: [port],
    prepare: async () => {
      settings.secretKey = await keptSecret(join(dir, "secret-key"));
      return {
        program,
        args: ["server", "--quiet", "--address", address, "--certs-dir", join(dir, "certs"), join(dir, "data")],
        env: {
          ...environmentWithout("MINIO_"),
          MINIO_ROOT_USER: settings.accessKey,
          MINIO_ROOT_PASSWORD: settings.secretKey,
          MINIO_BROWSER: "off",
          MINIO_UPDATE: "off",
          MINIO_CALLHOME_ENABLE: "off",
        },
      };
    },
    probe: async () => {
      await (await openS3(settings)).list("probe/");
    },
  });
  return { ...service, settings, port };
}

async function findMinio(notify?: Notify): Promise<string> {
  try {
    return onPath("minio")[0] ?? (await fromCondaForge("minio-server", "minio", cacheFolder(), notify));
  } catch (error) {
    throw notInstalled("minio", "Install the MinIO server or micromamba, or set S3_ENDPOINT.", [messageOf(error)]);
  }
}
