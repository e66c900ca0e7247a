import { getRequestListener } from "@hono/node-server";
import { Definitions } from "../../activities/records/definitions.ts";
import { RecordReader } from "../../activities/records/reader.ts";
import { isLoopback } from "../../infra/config/forms.ts";
import { type Address, type Listener, listen } from "../../infra/listen.ts";
import type { Logger } from "../../infra/log.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { appOf } from "./app.ts";
import type { Services } from "./services.ts";

export async function startHttpServer(
  { configuration, stepwell, stores }: Pick<Services, "configuration" | "stepwell" | "stores">,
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
  const app = appOf({
    configuration,
    // A signature says that the actor has been checked.
    stepwell: stepwell.signingWith(auth && signingKeys[0]),
    stores,
    definitions: new Definitions(stores.database),
    reader: new RecordReader(stores.database),
    logger,
  });
  return listen(getRequestListener(app.fetch, { overrideGlobalObjects: false }), address, "The HTTP server", "--port");
}
