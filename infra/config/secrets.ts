import { mapValues } from "../../workflows/contract/json.ts";
import type { Configuration } from "./configuration.ts";
import { notifySecrets } from "./notify.ts";
import { authSecrets } from "./service-auth.ts";

type Holders = Omit<Configuration, "redact" | "redactData">;

const SECRET_NAME = /key|token|secret|password|auth|credential|cookie|signature/i;

/** What must never appear in a log, an error or an event. */
export function secretsOf(holders: Holders): (string | undefined)[] {
  const { models, mcp, s3, databaseUrl, temporal, auth } = holders;
  const password = /^[^/]*\/\/[^:@/]*:(.*)@/.exec(databaseUrl ?? "")?.[1];
  const ofServers = [
    ...Object.values(mcp).map(({ env, headers }) => ({ ...env, ...headers })),
    ...Object.values(holders.openapi).map(({ headers }) => ({ ...headers })),
    ...Object.values(models).map(({ headers }) => ({ ...headers })),
    holders.traces?.headers ?? {},
    mapValues(temporal.connection.metadata ?? {}, String),
  ]
    .flatMap((named) => Object.entries(named))
    .flatMap(([name, value]) => (SECRET_NAME.test(name) ? value.replace(/^(Bearer|Basic) /i, "") : []));
  return [
    // What a key function gives is known only to the gateway, which removes it itself.
    ...Object.values(models).map(({ apiKey }) => (typeof apiKey === "string" ? apiKey : undefined)),
    ...ofServers,
    ...[...Object.values(mcp), ...Object.values(holders.openapi)].flatMap((service) => authSecrets(service.auth)),
    s3?.secretKey,
    password,
    holders.apiKey,
    holders.knowledge.embeddings?.apiKey,
    ...Object.values(holders.triggers).flatMap(({ secret }) => secret),
    ...holders.signingKeys,
    ...holders.encryptionKeys,
    ...holders.webhooks.map(({ secret }) => secret),
    ...notifySecrets(holders.notify),
    ...(auth?.apiKeys ?? []).map(({ key }) => key),
    temporal.connection.apiKey,
  ];
}

/** Replacing a very short secret would garble ordinary words, and hide nothing. It works on JSON text too. */
export function redactor(secrets: readonly (string | undefined)[], leastLength: number): (text: string) => string {
  const long = secrets.filter((secret): secret is string => secret !== undefined && secret.length >= leastLength);
  const forms = [...new Set(long.flatMap((secret) => [JSON.stringify(secret).slice(1, -1), secret]))].sort(
    (a, b) => b.length - a.length,
  );
  return (text) => forms.reduce((clean, secret) => clean.replaceAll(secret, "[secret]"), text);
}
