/** The settings of how people are told that they are awaited: by e-mail, and in chat channels. */
import { z } from "zod";
import { idSchema } from "../../workflows/contract/commands.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import { providerUrl } from "./access.ts";
import { hasNoCredentials, httpUrl, isLoopback } from "./forms.ts";

const CHAT_SERVICES = ["slack", "teams", "feishu"] as const;
export type ChatService = (typeof CHAT_SERVICES)[number];

const CHAT_OCCASIONS = ["assigned", "reminded", "ended"] as const;
const OCCASIONS = [...CHAT_OCCASIONS, "copied"] as const;
export type Occasion = (typeof OCCASIONS)[number];

const language = z.enum(["en", "zh"]);
export type Language = z.infer<typeof language>;

const NO_CREDENTIALS = "must not hold a user or a password";
const name = z.string().min(1);
const processes = z.array(name).min(1).optional();

/** One address and no more. A comma or a bracket would let it stand for a list. */
export function isMailbox(text: string): boolean {
  return text.length <= 254 && /^[^\s\p{C}@<>(),;:"\\[\]]+@[^\s\p{C}@<>(),;:"\\[\]]+$/u.test(text);
}

const email = z
  .strictObject({
    host: name,
    port: z.int().min(1).max(65_535).default(587),
    tls: z.enum(["starttls", "implicit", "none"]).optional(),
    /** The certificate of a private authority, as PEM text. */
    ca: name.optional(),
    user: name.optional(),
    password: name.optional(),
    from: z
      .string()
      .refine(
        (text) => isMailbox(/^[^<>\r\n]*<(.*)>$/.exec(text)?.[1] ?? text),
        'must be an address, such as "Claims <claims@example.com>"',
      ),
    on: z
      .array(z.enum(OCCASIONS))
      .min(1)
      .default([...OCCASIONS]),
    processes,
  })
  .refine(({ user, password }) => (user === undefined) === (password === undefined), "needs both user and password")
  .refine(
    ({ tls, password, host }) => tls !== "none" || password === undefined || isLoopback(host),
    'would send its password in the clear. Leave out tls: "none"',
  );
export type EmailSettings = z.infer<typeof email>;

const chat = z.strictObject({
  url: providerUrl.refine(hasNoCredentials, NO_CREDENTIALS),
  tenant: idSchema.default(DEFAULT_TENANT),
  language: language.optional(),
  /** Whether its readers may see the instances' titles, keys, starters and outcomes. */
  details: z.boolean().default(false),
  on: z
    .array(z.enum(CHAT_OCCASIONS))
    .min(1)
    .default([...CHAT_OCCASIONS]),
  processes,
});
const feishuChat = chat.extend({ secret: name.optional() });
export type ChatSettings = z.infer<typeof feishuChat>;

const oneOrMore = <One extends z.ZodType>(one: One) =>
  z.union([one, z.array(one)], "must be { url }, or a list of those").optional();

const notify = z.strictObject({
  /** Where people reach the console. */
  url: httpUrl.refine(hasNoCredentials, NO_CREDENTIALS).optional(),
  language: language.default("en"),
  email: email.optional(),
  slack: oneOrMore(chat),
  teams: oneOrMore(chat),
  feishu: oneOrMore(feishuChat),
});
export type NotifySettings = z.infer<typeof notify>;

export const notifySchema = notify.refine((settings) => {
  const keys = chatsOf(settings).map(({ url, tenant }) => `${url} ${tenant}`);
  return new Set(keys).size === keys.length;
}, "lists one url twice for the same tenant");

export function chatsOf(settings: NotifySettings): (ChatSettings & { service: ChatService })[] {
  return CHAT_SERVICES.flatMap((service) => [settings[service] ?? []].flat().map((one) => ({ ...one, service })));
}

/** Whoever has a channel's URL can post to it, and an error may quote just its path. */
export function notifySecrets(settings: NotifySettings): (string | undefined)[] {
  const ofChats = chatsOf(settings).flatMap(({ url, secret }) => {
    const { pathname, search } = new URL(url);
    return [url, pathname, search, secret];
  });
  return [settings.email?.password, ...ofChats];
}
