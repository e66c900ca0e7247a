/** Credentials from the platform, found by AWS's own chain: a pod's or a task's role, an instance's, or a profile. */
import type { ClientOptions } from "minio";
import { Credentials } from "minio/dist/esm/Credentials.mjs";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";

type Provider = NonNullable<ClientOptions["credentialsProvider"]>;

/** The chain keeps what it has found, and renews it before it expires. */
export async function roleCredentials(): Promise<Provider> {
  const find = (await import("@aws-sdk/credential-provider-node")).defaultProvider();
  const getCredentials = async (): Promise<Credentials> => {
    const { accessKeyId, secretAccessKey, sessionToken } = await find().catch((error) => {
      throw new StepwellError(
        "UNAVAILABLE",
        `The platform gives no credentials for the object store (${messageOf(error)}). ` +
          "Give this process a role, or set S3_ACCESS_KEY and S3_SECRET_KEY.",
      );
    });
    return new Credentials({ accessKey: accessKeyId, secretKey: secretAccessKey, sessionToken });
  };
  // The client calls nothing else. Its types name the classes of its CommonJS build, which cannot be imported here.
  return { getCredentials } as unknown as Provider;
}
