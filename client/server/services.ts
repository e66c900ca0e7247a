import type { Audience } from "../../activities/live/audience.ts";
import type { Definitions } from "../../activities/records/definitions.ts";
import type { Instrument } from "../../activities/telemetry/instrument.ts";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Logger } from "../../infra/log.ts";
import type { Stores } from "../../infra/stores.ts";
import type { Stepwell } from "../sdk/stepwell.ts";
import type { Policies } from "./access/processes.ts";
import type { RecordReader } from "./read-models/records.ts";

/** What the routes work with. */
export interface Services {
  configuration: Configuration;
  /** It signs only when there is sign-in. */
  stepwell: Stepwell;
  stores: Stores;
  definitions: Definitions;
  policies: Policies;
  reader: RecordReader;
  logger: Logger;
  audience: Audience;
  instruments: readonly Instrument[];
}
