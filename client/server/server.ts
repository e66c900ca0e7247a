import { getRequestListener } from "@hono/node-server";
import { Audience } from "../../activities/live/audience.ts";
import { Definitions } from "../../activities/records/definitions.ts";
import { isLoopback } from "../../infra/config/forms.ts";
import { type Address, type Listener, listen } from "../../infra/listen.ts";
import type { Logger } from "../../infra/log.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { Policies } from "./access/processes.ts";
import { appOf } from "./app.ts";
import { RecordReader } from "./read-models/records.ts";
import type { Services } from "./services.ts";

export async function startHttpServer(
  {
    configuration,
    stepwell,
    stores,
    instruments,
  }: Pick<Services, "configuration" | "stepwell" | "stores" | "instruments">,
  address: Address,
  logger: Logger,
): Promise<Listener> {
  const { auth, signingKeys } = configuration;
  if (!auth && address.host !== undefined && !isLoopback(address.host)) {
    throw new StepwellError(
      "INVALID_CONFIG",
      `With no sign-in the HTTP server listens on loopback only, and not on ${address.host}. Set \`auth\` in the configuration.`,
    );
  }
  const definitions = new Definitions(stores.database);
  const stopping = new AbortController();
  const app = appOf({
    configuration,
    // A signature says that the actor has been checked.
    stepwell: stepwell.signingWith(auth && signingKeys[0]),
    stores,
    definitions,
    policies: new Policies(stores.database, definitions),
    reader: new RecordReader(stores.database),
    logger,
    audience: new Audience(stores.database, stopping.signal),
    instruments,
  });
  const handler = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const { url, stop } = await listen(handler, address, "The HTTP server", "--port").catch((error) => {
    stopping.abort();
    throw error;
  });
  return { url, stop: () => stop().finally(() => stopping.abort()) };
}
