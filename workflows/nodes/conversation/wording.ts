/** What the engine says by itself, and in which language. */
import type { Json } from "../../contract/json.ts";
import type { Conversation, Language, ReplyName, Room, Wording } from "../../definition/nodes/conversation.ts";

const REPLIES: Record<ReplyName, Record<Language, string>> = {
  ask: { en: "What is the {{ field }}?", zh: "请问{{ field }}是什么？" },
  askEither: { en: "Please give me the {{ choices }}.", zh: "请提供{{ choices }}。" },
  invalid: { en: "I cannot use that {{ field }}: {{ problem }}.", zh: "{{ field }}不符合要求：{{ problem }}。" },
  confirm: { en: "{{ summary }}\nIs that right?", zh: "{{ summary }}\n这样对吗？" },
  change: { en: "What should I change?", zh: "需要修改什么？" },
  done: { en: "Noted.\n{{ summary }}", zh: "好的，已记下。\n{{ summary }}" },
  pending: { en: "Thank you. I am passing that on.", zh: "好的，正在为您办理。" },
  failed: { en: "Sorry, something went wrong, and that was not completed.", zh: "抱歉，出了问题，这次没有办成。" },
  idle: { en: "Is there anything else?", zh: "还有别的需要吗？" },
  dropped: { en: "All right, I have dropped that.", zh: "好的，已取消。" },
  consent: {
    en: "I am about to {{ action }}{{ summary == '' ? '' : ', with ' + summary }}. Shall I go ahead?",
    zh: "我将为您办理“{{ action }}”{{ summary == '' ? '' : '：' + summary }}。确认办理吗？",
  },
  notDone: {
    en: "I did not {{ action }}{{ summary == '' ? '' : ', with ' + summary }}.",
    zh: "“{{ action }}”未办理{{ summary == '' ? '' : '：' + summary }}。",
  },
  yesOrNo: { en: "Please answer yes or no.", zh: "请回答“是”或“否”。" },
  handedOver: { en: "A colleague will take over, and answer you here.", zh: "已为您转接人工，请在这里稍候。" },
  handedBack: { en: "You are back with the assistant.", zh: "人工服务已结束，现在由助手继续为您服务。" },
  unclear: {
    en: "I am not sure what you need. I can help with:\n{{ purposes }}",
    zh: "我不太明白您的意思。我可以帮您：\n{{ purposes }}",
  },
  tooLong: { en: "That message is too long. Please send a shorter one.", zh: "消息太长了，请缩短后再发。" },
  fallback: {
    en: "Sorry, I could not answer that. Please put it another way.",
    zh: "抱歉，我没能回答这个问题，请换个说法。",
  },
  unreported: {
    en: "I have made a change for you, but could not write my answer. Please ask how things stand before you ask for it again.",
    zh: "我已为您办理了一项操作，但没能写出答复。再次申请之前，请先向我确认当前状态。",
  },
};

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
