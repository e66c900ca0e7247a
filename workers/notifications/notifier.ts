/** Sends one channel's notifications from the `deliveries` table, at least once to each reader. */
import type { Logger } from "../../infra/log.ts";
import { messageOf } from "../../workflows/contract/errors.ts";
import type { Directory } from "../../workflows/contract/people.ts";
import { WAIT_SECONDS } from "../chores/courier.ts";
import { inTime } from "../chores/in-time.ts";
import { type Subscriber, webhookId } from "../chores/subscriptions.ts";
import { audienceOf } from "./audience.ts";
import { type Channel, type Letter, RateLimited, ReaderFault } from "./channel.ts";
import { EVENTS_OF_OCCASION, readNews, type Sources } from "./news.ts";

/** For looking people up, and for each message. */
const TIMEOUT_MS = 20_000;
/** A delivery whose worker has died is taken up again after this. Each message renews it. */
const LEASE_SECONDS = 60;
const ROW = "where uid = $1 and seq = $2 and webhook = $3";

interface Delivery {
  uid: string;
  seq: number;
  attempts: number;
  told: string[];
  instance: string;
  process: string;
}

export interface Services extends Sources {
  directoryOf(tenant: string): Directory;
  logger: Logger;
}

export class Notifier {
  readonly subscriber: Subscriber;
  readonly #channel: Channel;
  readonly #services: Services;
  readonly #id: string;
  readonly #logger: Logger;
  #pausedUntil = 0;

  constructor(channel: Channel, services: Services) {
    const events = channel.on.flatMap((occasion) => EVENTS_OF_OCCASION[occasion]);
    this.subscriber = { url: `notify:${channel.key}`, tenant: channel.tenant, events };
    this.#channel = channel;
    this.#services = services;
    this.#id = webhookId(this.subscriber);
    this.#logger = services.logger.child({ channel: channel.name });
  }

  /** Sends all that is due, oldest first. It stops at a failure, so that a service which is down is not flooded. */
  async round(signal: AbortSignal): Promise<void> {
    for (let goesOn = Date.now() >= this.#pausedUntil; goesOn && !signal.aborted; ) {
      const due = await this.#services.database.query<Delivery>(
        `with chosen as materialized (
           select uid, seq from deliveries where webhook = $1 and type = any($4) and due_at <= now()
           order by due_at, seq limit $3 for update skip locked
         ), taken as (
           update deliveries set attempts = attempts + 1, due_at = now() + make_interval(secs => $2)
           where webhook = $1 and (uid, seq) in (select uid, seq from chosen) returning uid, seq, attempts, told
         ) select uid, seq, attempts, told, id as instance, process from taken join instances using (uid)`,
        [this.#id, LEASE_SECONDS, this.#channel.atOnce, this.subscriber.events],
      );
      const done = await Promise.all(due.map((delivery) => this.#deliver(delivery, signal)));
      goesOn = done.length > 0 && !done.includes(false);
    }
  }

  /** True if every reader is done with. */
  async #deliver(delivery: Delivery, signal: AbortSignal): Promise<boolean> {
    const { uid, seq, attempts, instance } = delivery;
    const { database } = this.#services;
    const key = [uid, seq, this.#id];
    try {
      await this.#tell(delivery, signal);
    } catch (error) {
      const problem = messageOf(error instanceof TypeError ? (error.cause ?? error) : error);
      const pause = signal.aborted ? 0 : error instanceof RateLimited ? error.seconds : undefined;
      const wait = pause ?? WAIT_SECONDS[attempts - 1];
      if (pause) this.#pausedUntil = Date.now() + pause * 1000;
      if (wait !== undefined) {
        // A rate limit or a worker that stops says nothing about the message, and uses up none of its attempts.
        await database.query(
          `update deliveries set due_at = now() + make_interval(secs => $4), attempts = attempts - $5 ${ROW}`,
          [...key, wait, pause === undefined ? 0 : 1],
        );
        this.#logger.warn({ instance, seq, attempts }, `A notification is tried again in ${wait} s: ${problem}`);
        return false;
      }
      this.#logger.error({ instance, seq, attempts }, `A notification is given up: ${problem}`);
    }
    await database.query(`delete from deliveries ${ROW}`, key);
    return true;
  }

  /** Throws if a reader is left for another attempt. */
  async #tell(delivery: Delivery, stopping: AbortSignal): Promise<void> {
    const { uid, seq, told, instance } = delivery;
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
      const renewed = await this.#services.database.query(
        `update deliveries set told = told || $4::text[], due_at = now() + make_interval(secs => $5) ${ROW} returning seq`,
        [uid, seq, this.#id, fault && !fault.isFinal ? [] : [reader], LEASE_SECONDS],
      );
      const isErased = renewed.length === 0;
      if (isErased) return;
    }
    if (passing) throw passing;
  }

  async #lettersFor({ uid, seq, process }: Delivery): Promise<Letter[]> {
    if (this.#channel.processes?.includes(process) === false) return [];
    const news = await readNews(this.#services, uid, seq);
    if (!news) return [];
    const audience = await audienceOf(news, this.#services.directoryOf(news.instance.tenant), Date.now());
    return this.#channel.lettersFor(news, audience);
  }
}
