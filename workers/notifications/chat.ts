/** One message for each event to a shared channel, through the incoming webhook of Slack, Teams or Feishu. */
import { createHmac } from "node:crypto";
import { patientFetch } from "../../activities/patient-fetch.ts";
import type { ChatService, ChatSettings, Language } from "../../infra/config/notify.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import { type Channel, RateLimited } from "./channel.ts";
import { type Message, sharedMessage } from "./wording.ts";

const LONGEST_PAUSE_SECONDS = 300;

interface Format {
  bodyOf(message: Message, secret: string | undefined): object;
  /** Whether an answer with a 2xx status says that the message was posted. */
  isTaken(answer: string): boolean;
}

/** Each puts titles and names only into fields that its service shows as they are. */
const FORMATS: Record<ChatService, Format> = {
  slack: {
    bodyOf: ({ headline, lines, action, link }) => ({
      text: headline.replaceAll("&", "&amp;"),
      mrkdwn: false,
      unfurl_links: false,
      blocks: [
        { type: "section", text: { type: "plain_text", text: [headline, ...lines].join("\n"), emoji: false } },
        // A button would need an app that answers its clicks.
        { type: "section", text: { type: "mrkdwn", text: `<${link}|${action}>`, verbatim: true } },
      ],
    }),
    isTaken: () => true,
  },
  teams: {
    bodyOf: ({ headline, lines, action, link }) => ({
      type: "message",
      attachments: [
        {
          contentType: "application/vnd.microsoft.card.adaptive",
          content: {
            $schema: "http://adaptivecards.io/schemas/adaptive-card.json",
            type: "AdaptiveCard",
            version: "1.2",
            // A TextBlock would read Markdown, and a TextRun does not.
            body: [headline, ...lines].map((text, at) => ({
              type: "RichTextBlock",
              inlines: [{ type: "TextRun", text, ...(at === 0 && { weight: "Bolder" }) }],
            })),
            actions: [{ type: "Action.OpenUrl", title: action, url: link }],
          },
        },
      ],
    }),
    // The older connectors report a failure under the status 200.
    isTaken: (answer) => !/returned HTTP error|delivery failed/i.test(answer),
  },
  feishu: {
    bodyOf({ headline, lines, action, link }, secret) {
      const timestamp = String(Math.floor(Date.now() / 1000));
      const content = [...lines.map((text) => [{ tag: "text", text }]), [{ tag: "a", text: action, href: link }]];
      return {
        // Feishu signs nothing, with the time and the secret as the key.
        ...(secret && { timestamp, sign: createHmac("sha256", `${timestamp}\n${secret}`).digest("base64") }),
        msg_type: "post",
        // A reader whose own language is missing is shown the one that there is.
        content: { post: { zh_cn: { title: headline, content } } },
      };
    },
    isTaken: (answer) => /"(code|StatusCode)"\s*:\s*0\s*[,}]/.test(answer),
  },
};

/** All three write mentions and links in angle brackets. The full-width signs read the same, and mean nothing to them. */
function defused(text: string): string {
  return text
    .replaceAll("<", "＜")
    .replaceAll(">", "＞")
    .replace(/@(?=_?(all|channel|everyone|here)\b)/gi, "＠");
}

export function chatChannel(
  settings: ChatSettings & { service: ChatService },
  otherwise: Language,
  redact: (text: string) => string,
): Channel {
  const { service, url, secret, tenant, on, processes, details, language = otherwise } = settings;
  const { bodyOf, isTaken } = FORMATS[service];

  async function post({ headline, lines, ...rest }: Message, signal: AbortSignal): Promise<void> {
    const response = await patientFetch(url, {
      method: "POST",
      headers: { "content-type": "application/json; charset=utf-8" },
      body: JSON.stringify(bodyOf({ ...rest, headline: defused(headline), lines: lines.map(defused) }, secret)),
      // A redirect could lead to a host that nobody has configured.
      redirect: "manual",
      signal,
    });
    const answer = await response.text();
    if (response.status === 429)
      throw new RateLimited(
        Math.min(Math.max(Number(response.headers.get("retry-after")) || 1, 1), LONGEST_PAUSE_SECONDS),
      );
    if (response.ok && isTaken(answer)) return;
    // Secrets are removed before the answer is cut, since the logger would not recognise part of one.
    throw new Error(`it answered ${response.status} ${excerpt(redact(answer), 200)}`.trim());
  }

  return {
    name: service,
    key: url,
    tenant,
    on,
    processes,
    atOnce: 1,
    lettersFor(news, audience) {
      if (news.occasion !== "ended" && audience.readers.length + audience.crowds.length === 0) return [];
      return [{ reader: "channel", send: (signal) => post(sharedMessage(news, audience, language, details), signal) }];
    },
  };
}
