/** A real SMTP server on loopback, which keeps what it is sent. */
import { once } from "node:events";
import { simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";

export const SMTP_PASSWORD = "very-secret-smtp-password";

/**
 * `settings` is what `notify.email` needs to reach it. Each of `mails` has `to`, which is the envelope's recipients, and
 * `subject`, `text`, `html`, `messageId` and `headers`. `refuse` may give the code with which a recipient is turned away.
 * Any other option is the server's own, such as `key` and `cert`, or `disabledCommands`.
 */
export async function startSmtp({ port = 0, refuse = (_address): number | undefined => undefined, ...options } = {}) {
  const mails = [];
  const failure = (responseCode, message) => Object.assign(new Error(message), { responseCode });
  const server = new SMTPServer({
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    logger: false,
    onAuth: ({ username, password }, _session, done) =>
      password === SMTP_PASSWORD ? done(null, { user: username }) : done(failure(535, `${password} is wrong`)),
    onRcptTo({ address }, _session, done) {
      const code = refuse(address);
      done(code ? failure(code, "Not taken") : undefined);
    },
    async onData(stream, { envelope, secure }, done) {
      const mail = await simpleParser(stream);
      mails.push({ ...mail, to: envelope.rcptTo.map(({ address }) => address), secure });
      done();
    },
    ...options,
  });
  // A client that hangs up, as on a certificate that it does not trust, is no failure of the test.
  server.on("error", () => {});
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    mails,
    mailsTo: (address) => mails.filter(({ to }) => to.includes(address)),
    settings: {
      host: "127.0.0.1",
      port: server.server.address().port,
      user: "stepwell",
      password: SMTP_PASSWORD,
      from: "Stepwell <stepwell@example.com>",
    },
    stop: () => new Promise((resolve) => server.close(resolve)),
  };
}
