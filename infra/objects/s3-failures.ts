/** What went wrong with a request to the object store, and which setting mends it. */
import { isStepwellError, messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { proxyFor } from "../system/proxy.ts";

export interface Target {
  url: URL;
  bucket: string;
  hasRole: boolean;
  isVirtual: boolean;
}

const REFUSED = ["AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken"];

/** Each is matched against the error's code and message. */
const ADVICE: [RegExp, string][] = [
  [
    /SecondLevelDomainForbidden|PathStyleDomainForbidden|virtual.host/i,
    "It wants the bucket in the host's name: set S3_ADDRESSING=virtual.",
  ],
  [
    /AuthorizationHeaderMalformed|PermanentRedirect|MovedPermanently|LocationConstraint|InvalidRegion/,
    "Set S3_REGION and S3_ENDPOINT to those of the bucket's region.",
  ],
  [/RequestTimeTooSkewed/, "Set this machine's clock."],
  [
    /self.signed certificate|unable to (verify|get).* certificate/,
    "Its certificate's authority is unknown here: name the CA file in NODE_EXTRA_CA_CERTS.",
  ],
  [/wrong version number|packet length too long/, "It has no TLS: begin S3_ENDPOINT with http://."],
  [/HTTP request to an HTTPS server/, "It wants TLS: begin S3_ENDPOINT with https://."],
];

export function explain(error: unknown, { url, bucket, hasRole, isVirtual }: Target): StepwellError {
  if (isStepwellError(error)) return error;
  if (error instanceof Error && error.name === "InvalidBucketNameError") {
    const rule = "3 to 63 lower-case letters, digits, dots and hyphens";
    return new StepwellError("INVALID_CONFIG", `S3_BUCKET is ${JSON.stringify(bucket)}, but must be ${rule}.`);
  }
  const store = `The object store at ${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`;
  const code = codeOf(error);
  const way = proxyFor(url) ? " The request went through HTTPS_PROXY, which NO_PROXY can turn off for this host." : "";
  const known = ADVICE.find(([sign]) => sign.test(`${code} ${messageOf(error)}`))?.[1];
  if (!known && REFUSED.includes(code)) {
    const advice = hasRole
      ? `Let this process's role use the bucket ${bucket}, or set S3_ACCESS_KEY and S3_SECRET_KEY.`
      : `Check S3_ACCESS_KEY and S3_SECRET_KEY, and that they may use the bucket ${bucket}.`;
    // A refused HEAD request has no body, so these causes look alike.
    const others = isVirtual ? "" : " Some stores also answer so until S3_ADDRESSING=virtual is set.";
    return new StepwellError("UNAVAILABLE", `${store} refused the credentials (${code}). ${advice}${others}${way}`);
  }
  const cause = busyStatus(error) ?? (messageOf(error).trim() || code || "its answer was not S3");
  const hasNoSuchHost = isVirtual && ["ENOTFOUND", "ERR_TLS_CERT_ALTNAME_INVALID"].includes(code);
  const advice = hasNoSuchHost
    ? `Check S3_ENDPOINT. If the store has no host ${bucket}.${url.hostname}, set S3_ADDRESSING=path.`
    : (known ?? `Check the server, S3_ENDPOINT and the bucket ${bucket}.`);
  return new StepwellError("UNAVAILABLE", `${store} is unavailable: ${cause}. ${advice}${way}`, { cause: error });
}

/** The client reports 408, 429 and 5xx only in the text of a plain error. */
export function busyStatus(error: unknown): string | undefined {
  return /Retryable (HTTP status: \d+)/.exec(messageOf(error))?.[1];
}

export function codeOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}
