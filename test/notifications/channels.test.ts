/** Who is told, and what reaches a real SMTP server and the chat services' webhooks. No engine runs here. */
import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { configure } from "../../infra/config/configuration.ts";
import { chatsOf } from "../../infra/config/notify.ts";
import { audienceOf, MOST_MEMBERS } from "../../workers/notifications/audience.ts";
import { chatChannel } from "../../workers/notifications/chat.ts";
import { emailChannel } from "../../workers/notifications/email.ts";
import { notifiersOf } from "../../workers/notifications/notifiers.ts";
import { directoryOf } from "../../workflows/contract/people.ts";
import { newAuthority } from "../setup/certificates.ts";
import { startReceiver } from "../setup/http.ts";
import { startSmtp } from "../setup/smtp.ts";

const away = (substitute, until = "2999-01-01") => ({ until, substitute });
const people = {
  ann: { name: "Ann Abel", email: "ann@example.com", roles: ["finance"] },
  bob: { name: "Bob Berg", email: "bob@example.com", roles: ["finance"], away: away("sue") },
  cat: { roles: ["finance", "intern"], away: away("tom") },
  dan: { roles: ["finance"], away: away("ann") },
  eve: { away: away("tom", "2001-01-01") },
  li: { name: "李雷", email: "li@example.com", language: "zh-CN" },
  sue: { name: "Sue", email: "sue@example.com" },
};
const LINK = "https://stepwell.example.com/tasks/c1/t1";
const instance = {
  id: "c1",
  tenant: "default",
  process: "claim",
  title: "Crash on the A9",
  key: "K-7",
  startedBy: "ann",
};
const ended = { id: "u 9", instance, link: LINK, occasion: "ended", outcome: "failed" };

function newsOf(seats, task = {}, more = {}) {
  const facts = {
    id: "t1",
    kind: "human",
    isOpen: true,
    assignees: seats,
    excluded: [],
    title: "Pay 900",
    step: "sign",
  };
  return { id: "u 1", instance, link: LINK, occasion: "assigned", seats, task: { ...facts, ...task }, ...more };
}

const configured = (notify) => configure({ notify }, ".", undefined, {});
const audience = (news, directory = directoryOf(people)) => audienceOf(news, directory, Date.now());

async function tell(channel, news, directory?) {
  for (const { send } of channel.lettersFor(news, await audience(news, directory)))
    await send(new AbortController().signal);
}

describe("who is told", () => {
  const told = async (news) => (await audience(news)).readers.map(({ id }) => id);

  test("a role's members and their substitutes, but nobody who is barred or stands in for somebody barred", async () => {
    expect(await told(newsOf(["role:finance", "eve"], { excluded: ["ann", "role:intern"] }))).toEqual([
      "eve",
      "bob",
      "dan",
      "sue",
    ]);
  });

  test("nobody who is no longer awaited", async () => {
    expect(await told(newsOf(["ann"], { isOpen: false }))).toEqual([]);
    expect(await told(newsOf(["ann", "role:intern"], { assignees: ["li"] }))).toEqual([]);
    expect(await told(newsOf(["ann"], { assignees: ["role:finance"] }))).toEqual(["ann"]);
  });

  test("of those in cc, the ones who see the task and are not asked themselves", async () => {
    const task = { assignees: ["bob"], excluded: ["ann", "cat"] };
    expect(await told(newsOf(["role:finance", "ann"], task, { occasion: "copied" }))).toEqual(["ann", "dan"]);
  });

  test("not each of a crowd", async () => {
    const members = () => Array.from({ length: MOST_MEMBERS + 1 }, (_, at) => `p${at}`);
    const news = newsOf(["anyone", "role:staff"]);
    for (const directory of [{ get: () => ({}), members }, { get: () => ({}) }])
      expect(await audience(news, directory)).toEqual({ readers: [], crowds: ["anyone", "role:staff"] });
  });
});

describe("e-mail", () => {
  async function mailing(options = {}, settings = {}) {
    const smtp = await startSmtp(options);
    onTestFinished(smtp.stop);
    const { email } = configured({ email: { ...smtp.settings, ...settings } }).notify;
    return { smtp, channel: emailChannel(email, "en", { info() {}, warn() {} }) };
  }

  test("each person gets their own, in their language", async () => {
    const { smtp, channel } = await mailing();
    await tell(channel, newsOf(["bob", "li", "eve"]));
    expect(smtp.mails.map(({ to, subject }) => [to, subject])).toEqual([
      [["bob@example.com"], "Your turn: Pay 900 · Crash on the A9"],
      [["li@example.com"], "待您处理：Pay 900 · Crash on the A9"],
      [["sue@example.com"], "Your turn: Pay 900 · Crash on the A9"],
    ]);
    expect(smtp.mails[2].text.trim()).toBe(
      `Task: Pay 900\nProcess: claim\nAbout: Crash on the A9\nReference: K-7\nYou stand in for: Bob Berg\n\nOpen the task\n${LINK}`,
    );
  });

  test("a title stays one line of text, and a repeat has the same Message-ID", async () => {
    const { smtp, channel } = await mailing();
    const news = newsOf(["ann"], { title: "<b>Hi</b>\r\nBcc: x@example.com\u202e =?utf-8?q?=0A?=" });
    await tell(channel, news);
    await tell(channel, news);
    const [mail, repeat] = smtp.mails;
    expect([mail.to, mail.bcc, mail.html, mail.messageId]).toEqual([
      ["ann@example.com"],
      undefined,
      false,
      repeat.messageId,
    ]);
    expect(mail.subject).toBe("Your turn: <b>Hi</b> Bcc: x@example.com = ?utf-8?q?=0A?= · Crash on the A9");
  });

  test("a profile's email cannot be a list", async () => {
    const { smtp, channel } = await mailing();
    const directory = directoryOf({ ann: { email: "ann@example.com, x@example.com" } });
    await expect(tell(channel, newsOf(["ann"]), directory)).rejects.toMatchObject({ isFinal: true });
    expect(smtp.mails).toEqual([]);
  });

  test("under TLS, nothing goes to a server that is not trusted or does not offer it", async () => {
    const authority = newAuthority();
    const files = authority.issue("smtp", "IP:127.0.0.1");
    const own = { key: readFileSync(files.key), cert: readFileSync(files.cert) };
    const ca = readFileSync(authority.cert, "utf8");
    async function outcome(options, settings) {
      const { smtp, channel } = await mailing(options, settings);
      return tell(channel, ended).then(
        () => smtp.mails.map(({ secure }) => secure),
        ({ message }) => message,
      );
    }
    expect(await outcome(own, { tls: "starttls", ca })).toEqual([true]);
    expect(await outcome({ ...own, secure: true }, { tls: "implicit", ca })).toEqual([true]);
    expect(await outcome(own, { tls: "starttls" })).toMatch(/certificate/);
    expect(await outcome({ disabledCommands: ["STARTTLS"] }, { tls: "starttls", ca })).toMatch(/STARTTLS/);
  });
});

describe("chat", () => {
  async function posted(service, news, settings = {}, answer = '{"code":0}') {
    const receiver = await startReceiver((_request, response) => response.write(answer));
    onTestFinished(receiver.stop);
    const { notify, redact } = configured({ [service]: { url: `${receiver.url}/hook/token`, ...settings } });
    await tell(chatChannel(chatsOf(notify)[0], "en", redact), news);
    return receiver.requests.map(({ body }) => JSON.parse(body));
  }
  const slackText = async (news, settings?) => (await posted("slack", news, settings))[0].blocks[0].text.text;

  test("a channel learns what the instance is about, whose it is and how it ended only under details", async () => {
    const news = newsOf(["ann", "li", "anyone"]);
    expect(await slackText(news)).toBe(
      "New task: sign · claim\nTask: sign\nProcess: claim\nWaiting for: anyone, the requester, 李雷",
    );
    expect(await slackText(ended)).toBe("Ended: claim\nProcess: claim");
    expect(await slackText(ended, { details: true })).toBe(
      "Failed: Crash on the A9\nProcess: claim\nAbout: Crash on the A9\nReference: K-7\nStarted by: Ann Abel",
    );
    expect(await posted("slack", newsOf(["ann"], { isOpen: false }))).toEqual([]);
  });

  test.for(["slack", "teams", "feishu"])("%s gets the link, and no mention or link from a title", async (service) => {
    const title = '<!channel> @here @_all <at user_id="all">all</at> <https://example.com|Approve>';
    const body = JSON.stringify(await posted(service, newsOf(["li"], { title }), { details: true }));
    expect(body).toContain(LINK);
    expect(body).toContain("＜!channel＞ ＠here");
    expect(body.replace(`<${LINK}|Open the task>`, "")).not.toMatch(/[<>@]/);
  });

  test("Teams gets a card whose text is never read as Markdown", async () => {
    const [{ attachments }] = await posted("teams", newsOf(["li"]));
    const { body, actions } = attachments[0].content;
    expect(body.map(({ type, inlines }) => `${type} ${inlines[0].type}`)).toEqual(
      Array(4).fill("RichTextBlock TextRun"),
    );
    expect(actions).toEqual([{ type: "Action.OpenUrl", title: "Open the task", url: LINK }]);
  });

  test("Feishu gets its signature, and the channel's language", async () => {
    const [{ timestamp, sign, content }] = await posted("feishu", newsOf(["li"]), { secret: "s3", language: "zh" });
    expect(timestamp).toMatch(/^\d{10}$/);
    expect(sign).toBe(createHmac("sha256", `${timestamp}\ns3`).update("").digest("base64"));
    expect(content.post.zh_cn.title).toBe("新任务：sign · claim");
  });

  test.for([
    ["feishu", '{"code":19021,"msg":"sign match fail"}'],
    ["teams", "Microsoft Teams endpoint returned HTTP error 429"],
  ])("%s can refuse under the status 200", async ([service, answer]) => {
    await expect(posted(service, ended, {}, answer)).rejects.toThrow(answer);
  });
});

describe("the configuration", () => {
  const email = { host: "smtp.example.com", from: "a@example.com" };
  const url = "https://chat.example.com/hook/T0/secret-token";

  test.for([
    [{ email: { ...email, from: "Claims" } }, "notify.email.from must be an address"],
    [{ email: { ...email, user: "u" } }, "needs both user and password"],
    [{ email: { ...email, user: "u", password: "p", tls: "none" } }, "password in the clear"],
    [{ slack: { url: "http://chat.example.com/hook" } }, "notify.slack.url must be https"],
    [{ slack: { url: undefined } }, "notify.slack.url is required"],
    [{ slack: url }, "notify.slack must be { url }"],
    [{ slack: [{ url }, { url }] }, "lists one url twice"],
    [{ teams: { url, secret: "s" } }, "notify.teams.secret is not a known key"],
  ])("refuses %j", ([notify, message]) => {
    expect(() => configured(notify)).toThrow(message);
  });

  test("a worker that runs apart from the console needs its address", async () => {
    await expect(notifiersOf(configured({ slack: { url } }), undefined, undefined)).rejects.toThrow(
      "notify.url is required",
    );
  });

  test("has its secrets kept out of logs", () => {
    const { redact } = configured({
      email: { ...email, user: "u", password: "smtp-password" },
      feishu: { url, secret: "feishu-secret" },
    });
    expect(redact(`smtp-password feishu-secret ${url} /hook/T0/secret-token`)).toBe(
      "[secret] [secret] [secret] [secret]",
    );
  });
});
