/** The object store's settings, with the environment filling in what the configuration leaves out. */
import { StepwellError } from "../../workflows/contract/errors.ts";
import type { S3Settings } from "../objects/s3.ts";

const AMAZON = /\.amazonaws\.com(\.cn)?(:\d+)?\/?$/i;

function invalid(message: string): StepwellError {
  return new StepwellError("INVALID_CONFIG", message);
}

export function s3Of(stated: Partial<S3Settings>, env: Record<string, string | undefined>): S3Settings | undefined {
  const { endpoint = env.S3_ENDPOINT, accessKey = env.S3_ACCESS_KEY, secretKey = env.S3_SECRET_KEY } = stated;
  const { bucket = env.S3_BUCKET ?? "stepwell", region = env.S3_REGION } = stated;
  const [addressing, credentials] = [stated.addressing ?? env.S3_ADDRESSING, stated.credentials ?? env.S3_CREDENTIALS];
  if (endpoint === undefined) return undefined;
  if (addressing !== undefined && addressing !== "path" && addressing !== "virtual")
    throw invalid("S3_ADDRESSING must be path or virtual.");
  if (credentials !== undefined && credentials !== "role") throw invalid("S3_CREDENTIALS must be role, or not be set.");
  if (credentials && (accessKey || secretKey))
    throw invalid("S3_CREDENTIALS is role, so S3_ACCESS_KEY and S3_SECRET_KEY must not be set.");
  const place: S3Settings = { endpoint, bucket, ...(region && { region }), ...(addressing && { addressing }) };
  if (accessKey && secretKey) return { ...place, accessKey, secretKey };
  // Another maker's store would not know a role's credentials, so there a missing key is more likely a mistake.
  if (credentials || (AMAZON.test(endpoint) && !accessKey && !secretKey)) return { ...place, credentials: "role" };
  throw invalid(
    "S3_ENDPOINT is set, so S3_ACCESS_KEY and S3_SECRET_KEY are needed too. To use the platform's role, set S3_CREDENTIALS=role.",
  );
}
