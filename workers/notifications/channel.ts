/** What the notifier needs of a way to reach people. */
import type { Occasion } from "../../infra/config/notify.ts";
import type { Audience } from "./audience.ts";
import type { News } from "./news.ts";

/** One message to one reader. */
export interface Letter {
  /** A user id, or the same word for every message to a shared channel. */
  reader: string;
  /** Throws unless the message was taken. */
  send(signal: AbortSignal): Promise<void>;
}

export interface Channel {
  /** For logs. */
  name: string;
  /** Tells its queue from the others. It may hold a secret, so only its hash is stored. */
  key: string;
  tenant: string | undefined;
  on: readonly Occasion[];
  processes: readonly string[] | undefined;
  /** How many events it is sent side by side. */
  atOnce: number;
  lettersFor(news: News, audience: Audience): Letter[];
}

/** This reader cannot be reached, but others may be. If it `isFinal`, another attempt would fare no better. */
export class ReaderFault extends Error {
  readonly isFinal: boolean;

  constructor(message: string, isFinal: boolean) {
    super(message);
    this.isFinal = isFinal;
  }
}

/** The service asks to be left alone for a while. */
export class RateLimited extends Error {
  readonly seconds: number;

  constructor(seconds: number) {
    super("it limits the rate of messages");
    this.seconds = seconds;
  }
}
