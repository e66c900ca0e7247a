import type { Configuration } from "./configuration.ts";

type ClientOptions = Configuration["temporal"] &
  Pick<Configuration, "encryptionKeys"> & { signingKey: string | undefined };

/** What `Stepwell.connect` needs to reach this configuration's Temporal, and to sign and encrypt as its workers expect. */
export function clientOptions({ temporal, signingKeys, encryptionKeys }: Configuration): ClientOptions {
  return { ...temporal, signingKey: signingKeys[0], encryptionKeys };
}
