/** How to reach Temporal, from its standard variables and profiles. What could only fail later is refused here. */
import { createPrivateKey, X509Certificate } from "node:crypto";
import { loadClientConfigProfile, toClientOptions } from "@temporalio/envconfig";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import type { Config } from "./schema.ts";

type Connection = Omit<ReturnType<typeof toClientOptions>["connectionOptions"], "address">;

export interface TemporalSettings {
  /** Undefined when nothing names one. */
  address: string | undefined;
  namespace: string;
  /** The address of its Web UI, if that is known. */
  ui?: string | undefined;
  connection: Connection;
}

const CERT = "TEMPORAL_TLS_CLIENT_CERT_PATH";
const KEY = "TEMPORAL_TLS_CLIENT_KEY_PATH";

export function temporalOf(
  stated: NonNullable<Config["temporal"]>,
  env: Record<string, string | undefined>,
): TemporalSettings {
  try {
    const overrideEnvVars = Object.fromEntries(
      Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined),
    );
    const profile = loadClientConfigProfile({ overrideEnvVars });
    // Temporal's own loader drops half a pair in silence.
    if (!profile.tls?.disabled && !profile.tls?.clientCert !== !profile.tls?.clientKey)
      throw new Error(`${CERT} and ${KEY} go together, and only one is set.`);
    // A secret that was made from a file often ends in a newline, which no header can carry.
    const { namespace, connectionOptions } = toClientOptions({ ...profile, apiKey: profile.apiKey?.trim() });
    const { address, ...connection } = connectionOptions;
    checkCertificates(connection);
    return {
      address: stated.address ?? address,
      namespace: stated.namespace ?? namespace ?? "default",
      ui: stated.ui,
      connection,
    };
  } catch (error) {
    throw new StepwellError("INVALID_CONFIG", `The TEMPORAL_* settings cannot be used: ${messageOf(error)}`);
  }
}

function checkCertificates({ tls }: Connection): void {
  if (!tls || tls === true) return;
  const { serverRootCACertificate: authority, clientCertPair: pair } = tls;
  if (authority) certificateIn(authority, "TEMPORAL_TLS_SERVER_CA_CERT_PATH");
  if (!pair) return;
  const certificate = certificateIn(pair.crt, CERT);
  const key = parsed(pair.key, createPrivateKey, `${KEY} holds no private key in PEM without a passphrase.`);
  if (!certificate.checkPrivateKey(key)) throw new Error(`${KEY} is not the key of the certificate in ${CERT}.`);
  if (Date.parse(certificate.validTo) < Date.now())
    throw new Error(`The certificate in ${CERT} expired on ${certificate.validTo}.`);
}

function certificateIn(bytes: Uint8Array, setting: string): X509Certificate {
  return parsed(bytes, (text) => new X509Certificate(text), `${setting} holds no certificate in PEM.`);
}

function parsed<T>(bytes: Uint8Array, parse: (text: string) => T, problem: string): T {
  try {
    return parse(Buffer.from(bytes).toString());
  } catch {
    throw new Error(problem);
  }
}
