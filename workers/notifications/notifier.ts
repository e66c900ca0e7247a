/** Sends one channel's notifications from the `deliveries` table, at least once to each reader. */
import type { Logger } from "../../infra/log.ts";
import { messageOf } from "../../workflows/contract/errors.ts";
import type { Directory } from "../../workflows/contract/people.ts";
import { Deliveries, type Delivery } from "../chores/deliveries.ts";
import { inTime } from "../chores/in-time.ts";
import type { Subscriber } from "../chores/subscriptions.ts";
import { audienceOf } from "./audience.ts";
import { type Channel, type Letter, RateLimited, ReaderFault } from "./channel.ts";
import { EVENTS_OF_OCCASION, readNews, type Sources } from "./news.ts";

/** For looking people up, and for each message. */
const TIMEOUT_MS = 20_000;
/** Each message renews it. */
const LEASE_SECONDS = 60;

type Notification = Delivery & { told: string[]; process: string };

export interface Services extends Sources {
  directoryOf(tenant: string): Directory;
  logger: Logger;
}

export class Notifier {
  readonly subscriber: Subscriber;
  readonly #channel: Channel;
  readonly #services: Services;
  readonly #deliveries: Deliveries;
  readonly #logger: Logger;
  #pausedUntil = 0;

  constructor(channel: Channel, services: Services) {
    const events = channel.on.flatMap((occasion) => EVENTS_OF_OCCASION[occasion]);
    this.subscriber = { url: `notify:${channel.key}`, tenant: channel.tenant, events };
    this.#channel = channel;
    this.#services = services;
    this.#deliveries = new Deliveries(services.database, this.subscriber, LEASE_SECONDS);
    this.#logger = services.logger.child({ channel: channel.name });
  }

  /** Sends all that is due, oldest first. It stops at a failure, so that a service which is down is not flooded. */
  async round(signal: AbortSignal): Promise<void> {
    for (let goesOn = Date.now() >= this.#pausedUntil; goesOn && !signal.aborted; ) {
      const due = await this.#deliveries.take<Notification>(this.#channel.atOnce, "told, process");
      const done = await Promise.all(due.map((delivery) => this.#deliver(delivery, signal)));
      goesOn = done.length > 0 && !done.includes(false);
    }
  }

  /** True if every reader is done with, or has been given up. */
  async #deliver(delivery: Notification, signal: AbortSignal): Promise<boolean> {
    try {
      await this.#tell(delivery, signal);
    } catch (error) {
      const { seq, attempts, instance } = delivery;
      const problem = messageOf(error instanceof TypeError ? (error.cause ?? error) : error);
      const pause = signal.aborted ? 0 : error instanceof RateLimited ? error.seconds : undefined;
      if (pause) this.#pausedUntil = Date.now() + pause * 1000;
      const wait = await this.#deliveries.retry(delivery, pause);
      if (wait === undefined) this.#logger.error({ instance, seq, attempts }, `A notification is given up: ${problem}`);
      else this.#logger.warn({ instance, seq, attempts }, `A notification is tried again in ${wait} s: ${problem}`);
      return wait === undefined;
    }
    await this.#deliveries.remove(delivery);
    return true;
  }

  /** Throws if a reader is left for another attempt. */
  async #tell(delivery: Notification, stopping: AbortSignal): Promise<void> {
    const { seq, told, instance } = delivery;
    const letters = await inTime("looking people up", TIMEOUT_MS, stopping, () => this.#lettersFor(delivery));
    let passing: ReaderFault | undefined;
    for (const { reader, send } of letters.filter((letter) => !told.includes(letter.reader))) {
      stopping.throwIfAborted();
      // A message that is under way is seen through when the worker stops, or it would be sent twice.
      const fault = await inTime("sending", TIMEOUT_MS, undefined, send).catch((error) =>
        error instanceof ReaderFault ? error : Promise.reject(error),
      );
      if (fault?.isFinal)
        this.#logger.error({ instance, seq, person: reader }, `A notification is given up: ${fault.message}`);
      else if (fault) passing = fault;
      const isErased = !(await this.#deliveries.noteTold(delivery, fault && !fault.isFinal ? [] : [reader]));
      if (isErased) return;
    }
    if (passing) throw passing;
  }

  async #lettersFor({ uid, seq, process }: Notification): Promise<Letter[]> {
    if (this.#channel.processes?.includes(process) === false) return [];
    const news = await readNews(this.#services, uid, seq);
    if (!news) return [];
    const audience = await audienceOf(news, this.#services.directoryOf(news.instance.tenant), Date.now());
    return this.#channel.lettersFor(news, audience);
  }
}
