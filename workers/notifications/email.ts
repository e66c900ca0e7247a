/** One plain-text e-mail for each person, through SMTP. */
import { createTransport } from "nodemailer";
import { sha256Of } from "../../activities/files/file-system.ts";
import { isLoopback } from "../../infra/config/forms.ts";
import { type EmailSettings, isMailbox, type Language } from "../../infra/config/notify.ts";
import type { Logger } from "../../infra/log.ts";
import { messageOf } from "../../workflows/contract/errors.ts";
import { MOST_MEMBERS, type Reader } from "./audience.ts";
import { type Channel, ReaderFault } from "./channel.ts";
import type { News } from "./news.ts";
import { personalMessage } from "./wording.ts";

const SILENCE_MS = 15_000;
const IMPLICIT_TLS_PORT = 465;
/** The answers to a recipient that say there is no such mailbox. */
const NO_MAILBOX = [550, 551, 553];

export function emailChannel(settings: EmailSettings, language: Language, logger: Logger): Channel {
  const { host, port, user, password, ca, from, on, processes } = settings;
  const { tls = port === IMPLICIT_TLS_PORT ? "implicit" : isLoopback(host) ? "none" : "starttls" } = settings;
  const transport = createTransport({
    host,
    port,
    secure: tls === "implicit",
    requireTLS: tls === "starttls",
    ignoreTLS: tls === "none",
    ...(ca && { tls: { ca } }),
    ...(user && { auth: { user, pass: password } }),
    ...{ connectionTimeout: SILENCE_MS, greetingTimeout: SILENCE_MS, socketTimeout: SILENCE_MS },
  });
  const domain = from.replace(/^.*@|>$/g, "");

  async function send(news: News, reader: Reader, address: string): Promise<void> {
    if (!isMailbox(address)) throw new ReaderFault("the profile's email is not one address", true);
    const { headline, lines, action, link } = personalMessage(news, reader, language);
    try {
      await transport.sendMail({
        from,
        to: { name: "", address },
        // A mail program would decode what follows "=?", and so show something else than was written.
        subject: headline.replaceAll("=?", "= ?"),
        text: [...lines, "", action, link, ""].join("\n"),
        // It is the same in every attempt, so that a mailbox can drop a repeat.
        messageId: `<${sha256Of(`${news.id} ${reader.id}`).slice(0, 32)}@${domain}>`,
        // These keep out-of-office replies away.
        headers: { "Auto-Submitted": "auto-generated", "X-Auto-Response-Suppress": "All" },
      });
    } catch (error) {
      const { command, responseCode = 0 } = error as { command?: string; responseCode?: number };
      if (command !== "RCPT TO" && command !== "DATA") throw error;
      throw new ReaderFault(messageOf(error), command === "RCPT TO" && NO_MAILBOX.includes(responseCode));
    }
  }

  return {
    name: "email",
    // The server is no part of it, so what waits is still sent once a wrong host or password has been put right.
    key: "email",
    tenant: undefined,
    on,
    processes,
    atOnce: 4,
    lettersFor(news, { readers, crowds }) {
      const instance = news.instance.id;
      for (const seat of crowds.filter((one) => one !== "anyone"))
        logger.warn(
          { instance },
          `${seat} gets no e-mail: it needs members() in people, and ${MOST_MEMBERS} members at most.`,
        );
      return readers.flatMap((reader) => {
        const { id, email } = reader;
        if (email) return { reader: id, send: () => send(news, reader, email) };
        logger.info({ instance, person: id }, "Somebody gets no e-mail, because their profile has no email.");
        return [];
      });
    },
  };
}
