/** Stand-ins on loopback for what an insurer already has: its policy system, its bank and its mail server. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";
import type { JsonObject } from "../../client/index.ts";
import type { Neighbours } from "./settings.ts";

const POLICY = { holder: "customer", iban: "DE00 0000 0000 0000 0000 00", limit: 30_000, share: 0.9, excess: 300 };

export interface StandIns extends Neighbours {
  /** By idempotency key. */
  payments: Map<string, JsonObject>;
  mails: { to: string; subject: string }[];
  stop(): void;
}

async function portOf(server: Server | SMTPServer["server"]): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

function serving(answer: (request: IncomingMessage) => Promise<[status: number, body: JsonObject]>): Server {
  return createServer(async (request, response) => {
    const [status, body] = await answer(request);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
}

export async function startStandIns(): Promise<StandIns> {
  const [bankToken, bankSecret, portalSecret] = [randomUUID(), randomUUID(), randomUUID()];
  const payments = new Map<string, JsonObject>();
  const mails: StandIns["mails"] = [];

  const insurer = serving(async ({ url }) => (url === "/policies/P-7731" ? [200, POLICY] : [404, {}]));
  const bank = serving(async (request) => {
    const { authorization, "idempotency-key": key } = request.headers;
    if (authorization !== `Bearer ${bankToken}`) return [401, {}];
    if (typeof key !== "string") return [400, { error: "Idempotency-Key is missing" }];
    const payment = payments.get(key) ?? { ...((await json(request)) as JsonObject), id: `PAY-${payments.size + 1}` };
    payments.set(key, payment);
    return [201, payment];
  });
  const smtp = new SMTPServer({
    disabledCommands: ["AUTH", "STARTTLS"],
    disableReverseLookup: true,
    async onData(stream, { envelope }, done) {
      const { subject = "" } = await simpleParser(stream);
      mails.push(...envelope.rcptTo.map(({ address }) => ({ to: address, subject })));
      done();
    },
  });

  return {
    ...{ bankToken, bankSecret, portalSecret, payments, mails },
    insurerUrl: `http://127.0.0.1:${await portOf(insurer)}`,
    bankUrl: `http://127.0.0.1:${await portOf(bank)}`,
    smtpPort: await portOf(smtp.server),
    stop() {
      for (const server of [insurer, bank, smtp]) server.close();
    },
  };
}
