/** What a message says. It is made of titles and names, and never of an input, an output, a comment or an error. */
import type { Language } from "../../infra/config/notify.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import type { Audience, Reader } from "./audience.ts";
import type { News, TaskFacts } from "./news.ts";

/** Plain text. No part has a line break. */
export interface Message {
  headline: string;
  lines: string[];
  /** What the link is called. */
  action: string;
  link: string;
}

const MOST_NAMES = 10;
const MOST_CHARACTERS = 150;

const ENGLISH = {
  pair: (label: string, value: string) => `${label}: ${value}`,
  comma: ", ",
  assigned: "Your turn",
  waiting: "New task",
  reminded: "Reminder",
  copied: "For your information",
  ended: "Ended",
  completed: "Completed",
  failed: "Failed",
  cancelled: "Cancelled",
  process: "Process",
  title: "About",
  key: "Reference",
  task: "Task",
  startedBy: "Started by",
  awaited: "Waiting for",
  standingIn: "You stand in for",
  requester: "the requester",
  anyone: "anyone",
  role: (name: string) => `the role ${name}`,
  more: (count: number) => `and ${count} more`,
  tool: "Confirm a tool call",
  incident: "A problem needs attention",
  conflict: "Parallel branches disagree",
  budget: "The budget is used up",
  openTask: "Open the task",
  openInstance: "See the details",
};
type Words = typeof ENGLISH;

const CHINESE: Words = {
  pair: (label, value) => `${label}：${value}`,
  comma: "、",
  assigned: "待您处理",
  waiting: "新任务",
  reminded: "催办",
  copied: "抄送",
  ended: "已结束",
  completed: "已完成",
  failed: "已失败",
  cancelled: "已取消",
  process: "流程",
  title: "事项",
  key: "编号",
  task: "任务",
  startedBy: "发起人",
  awaited: "待处理人",
  standingIn: "您代理的是",
  requester: "发起人",
  anyone: "任何人",
  role: (name) => `角色 ${name}`,
  more: (count) => `另有 ${count} 人`,
  tool: "确认工具调用",
  incident: "有故障需要处理",
  conflict: "并行分支存在冲突",
  budget: "预算已用完",
  openTask: "打开任务",
  openInstance: "查看详情",
};

const WORDS: Record<Language, Words> = { en: ENGLISH, zh: CHINESE };

/** A profile has a tag such as `zh-CN`. */
function languageOf({ language }: Reader, otherwise: Language): Language {
  const first = /^(en|zh)([-_]|$)/i.exec(language ?? "")?.[1]?.toLowerCase();
  return first === "en" || first === "zh" ? first : otherwise;
}

/** Without line breaks, which could forge a line of the message, or the marks that turn the direction of writing. */
function oneLine(text: string): string {
  const plain = text.toWellFormed().replace(/[\p{Cc}\p{Bidi_Control}\s]+/gu, " ");
  return excerpt(plain.trim(), MOST_CHARACTERS);
}

function nameOf({ name, id }: Reader): string {
  return oneLine(name || id);
}

function taskName(words: Words, { kind, title, step }: TaskFacts, showsDetails: boolean): string {
  const name = oneLine((showsDetails && title) || step);
  if (kind === "human") return name;
  return name ? `${words[kind]} (${name})` : words[kind];
}

function messageOf(words: Words, news: News, label: string, showsDetails: boolean, more: string[]): Message {
  const { process, title, key } = news.instance;
  const task = news.occasion === "ended" ? undefined : taskName(words, news.task, showsDetails);
  const subject = oneLine((showsDetails && (title || (key && `${process} ${key}`))) || process);
  const facts = [
    [words.process, process],
    [words.title, showsDetails && title],
    [words.key, showsDetails && key],
  ] as const;
  return {
    headline: words.pair(label, task ? `${task} · ${subject}` : subject),
    lines: [
      ...(task ? [words.pair(words.task, task)] : []),
      ...facts.flatMap(([name, value]) => (value ? words.pair(name, oneLine(value)) : [])),
      ...more,
    ],
    action: task === undefined ? words.openInstance : words.openTask,
    link: news.link,
  };
}

/** For somebody who has a part in the instance, and so may see its titles. */
export function personalMessage(news: News, reader: Reader, otherwise: Language): Message {
  const words = WORDS[languageOf(reader, otherwise)];
  const label = words[news.occasion === "ended" ? news.outcome : news.occasion];
  const more = reader.standsInFor ? [words.pair(words.standingIn, nameOf(reader.standsInFor))] : [];
  return messageOf(words, news, label, true, more);
}

/** A channel's readers may have no part in the instance. Without `showsDetails` they do not learn whose it is. */
export function sharedMessage(news: News, audience: Audience, language: Language, showsDetails: boolean): Message {
  const words = WORDS[language];
  if (news.occasion === "ended") {
    const starter = audience.readers.map((reader) => words.pair(words.startedBy, nameOf(reader)));
    return messageOf(
      words,
      news,
      words[showsDetails ? news.outcome : "ended"],
      showsDetails,
      showsDetails ? starter : [],
    );
  }
  const isHidden = ({ id }: Reader): boolean => !showsDetails && id === news.instance.startedBy;
  const names = [
    ...audience.crowds.map((seat) =>
      seat === "anyone" ? words.anyone : words.role(oneLine(seat.slice("role:".length))),
    ),
    ...audience.readers
      .filter(({ standsInFor }) => !standsInFor || !isHidden(standsInFor))
      .map((reader) => (isHidden(reader) ? words.requester : nameOf(reader))),
  ];
  const shown =
    names.length > MOST_NAMES ? [...names.slice(0, MOST_NAMES), words.more(names.length - MOST_NAMES)] : names;
  const label = news.occasion === "reminded" ? words.reminded : words.waiting;
  return messageOf(words, news, label, showsDetails, [words.pair(words.awaited, shown.join(words.comma))]);
}
