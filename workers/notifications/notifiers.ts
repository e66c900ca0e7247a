import { Definitions } from "../../activities/records/definitions.ts";
import { withSignIns } from "../../activities/rights/sign-ins.ts";
import type { Configuration } from "../../infra/config/configuration.ts";
import { chatsOf } from "../../infra/config/notify.ts";
import type { Database } from "../../infra/database/database.ts";
import type { Logger } from "../../infra/log.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type { Directory } from "../../workflows/contract/people.ts";
import { chatChannel } from "./chat.ts";
import { Notifier } from "./notifier.ts";

/** One for each channel of the configuration. `serverUrl` is that of an HTTP server in the same process. */
export async function notifiersOf(
  configuration: Configuration,
  database: Database,
  logger: Logger,
  serverUrl?: string,
): Promise<Notifier[]> {
  const { notify, auth } = configuration;
  const channels = chatsOf(notify).map((chat) => chatChannel(chat, notify.language, configuration.redact));
  // Only those who send e-mail pay for loading its library.
  if (notify.email) channels.push((await import("./email.ts")).emailChannel(notify.email, notify.language, logger));
  if (channels.length === 0) return [];
  const consoleUrl = notify.url ?? serverUrl;
  if (consoleUrl === undefined)
    throw new StepwellError(
      "INVALID_CONFIG",
      "notify.url is required: messages link to the console, so give the address at which people reach it.",
    );
  const directoryOf = (tenant: string): Directory =>
    withSignIns(configuration.directoryOf(tenant), auth, database, tenant);
  const services = { database, definitions: new Definitions(database), consoleUrl, directoryOf, logger };
  return channels.map((channel) => new Notifier(channel, services));
}
