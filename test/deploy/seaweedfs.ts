/** The global set-up of these tests: the usual services, with SeaweedFS in MinIO's place. */
import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { freePort, LOOPBACK } from "../../infra/local/ports.ts";
import { environmentWithout, startService } from "../../infra/local/service.ts";
import { openS3 } from "../../infra/objects/s3.ts";
import { startServices } from "../setup/global.ts";

const PORTS = ["master", "volume", "filer", "s3"].flatMap((part) => [`-${part}.port`, `-${part}.port.grpc`]);

async function startSeaweed({ dir }) {
  const ports = await Promise.all(PORTS.map(() => freePort()));
  const endpoint = `http://${LOOPBACK}:${ports[PORTS.indexOf("-s3.port")]}`;
  const credentials = { accessKey: "stepwell", secretKey: randomUUID() };
  const settings = { endpoint, bucket: "stepwell", ...credentials };
  const service = await startService({
    name: "SeaweedFS",
    dir,
    ports,
    async prepare() {
      const identities = [
        { name: "stepwell", credentials: [credentials], actions: ["Admin", "Read", "Write", "List"] },
      ];
      await writeFile(join(dir, "s3.json"), JSON.stringify({ identities }));
      const args = [
        ...["server", `-dir=${dir}`, `-ip=${LOOPBACK}`, "-master.telemetry=false", "-volume.preStopSeconds=0"],
        // Each bucket takes several volumes, and each test a bucket.
        ...["-volume.max=200", "-master.volumeSizeLimitMB=64"],
        ...["-s3", `-s3.config=${join(dir, "s3.json")}`, "-s3.port.iceberg=0"],
        ...["filer", "s3"].map((part) => `-${part}.localSocket=${join(dir, `${part}.sock`)}`),
        ...PORTS.map((flag, at) => `${flag}=${ports[at]}`),
      ];
      return { program: "weed", args, env: environmentWithout("AWS_") };
    },
    probe: async () => (await openS3(settings)).put("probe", Buffer.from("probe")),
  });
  return { ...service, settings };
}

export default (project) => startServices(project, { startObjects: startSeaweed, onlyRealStores: true });
