/** What the engine says by itself, and the little that it understands without a model. */
import type { Json } from "../../contract/json.ts";
import type { Conversation, Language, ReplyName, Room, Wording } from "../../definition/nodes/conversation.ts";

const REPLIES: Record<ReplyName, Record<Language, string>> = {
  ask: { en: "What is the {{ field }}?", zh: "请问{{ field }}是什么？" },
  invalid: { en: "I cannot use that {{ field }}: {{ problem }}.", zh: "{{ field }}不符合要求：{{ problem }}。" },
  confirm: { en: "{{ summary }}\nIs that right?", zh: "{{ summary }}\n这样对吗？" },
  change: { en: "What should I change?", zh: "需要修改什么？" },
  done: { en: "Noted.\n{{ summary }}", zh: "好的，已记下。\n{{ summary }}" },
  idle: { en: "Is there anything else?", zh: "还有别的需要吗？" },
  dropped: { en: "All right, I have dropped that.", zh: "好的，已取消。" },
  consent: {
    en: "May I run {{ tool }} with {{ args }}? Answer yes or no.",
    zh: "可以执行 {{ tool }}（{{ args }}）吗？请回答“是”或“否”。",
  },
  unclear: {
    en: "I am not sure what you need. I can help with:\n{{ purposes }}",
    zh: "我不太明白您的意思。我可以帮您：\n{{ purposes }}",
  },
  tooLong: { en: "That message is too long. Please send a shorter one.", zh: "消息太长了，请缩短后再发。" },
  fallback: {
    en: "Sorry, I could not answer that. Please put it another way.",
    zh: "抱歉，我没能回答这个问题，请换个说法。",
  },
};

const YES =
  /^(y|yes|yeah|yep|ok|okay|sure|right|correct|confirm|confirmed|approve|go ahead|do it|that['’]?s right|是|是的|对|对的|好|好的|可以|行|确认|确定|同意|没错|没问题)$/;
const NO = /^(n|no|nope|don['’]?t|do not|cancel|stop|reject|wrong|否|不|不是|不对|不要|不用|不行|不可以|取消|算了)$/;
const COURTESY = /\b(please|thanks|thank you)\b|谢谢/g;

export function inLanguage(wording: Wording | Json | undefined, language: Language): string | undefined {
  if (typeof wording === "string") return wording;
  const text = (wording as Partial<Record<Language, string>> | null | undefined)?.[language];
  return typeof text === "string" ? text : undefined;
}

export function replyTemplate(node: Conversation, room: Room | undefined, name: ReplyName, language: Language): string {
  return (
    inLanguage(room?.replies?.[name], language) ?? inLanguage(node.replies?.[name], language) ?? REPLIES[name][language]
  );
}

export function purposesOf({ rooms }: Conversation, language: Language): string {
  return Object.values(rooms)
    .map(({ label, purpose }) => `- ${inLanguage(label, language) ?? purpose}`)
    .join("\n");
}

/** Undefined for a message that does not tell, such as "35", "ok" or a brand's name. */
export function languageOf(text: string): Language | undefined {
  const characters = text.match(/\p{Script=Han}/gu)?.length ?? 0;
  const words = text.match(/[a-z]{2,}/gi)?.length ?? 0;
  if (characters > 0 && characters >= words) return "zh";
  return words > 2 ? "en" : undefined;
}

/** True or false for a message that is a yes or a no and nothing more. */
export function plainAnswer(text: Json): boolean | undefined {
  if (typeof text !== "string") return undefined;
  const parts = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(COURTESY, "")
    .split(/[,.!。、~]+/)
    .map((part) => part.trim())
    .filter(Boolean);
  if (parts.length === 0) return undefined;
  if (parts.every((part) => YES.test(part))) return true;
  return parts.every((part) => NO.test(part)) ? false : undefined;
}
