/** A reviewer sends an answer back with a comment, once or twice. Does the last answer heed every comment? */
import { simulate } from "../../client/testing/simulator/simulate.ts";
import type { Json } from "../../workflows/contract/json.ts";
import { asText } from "../../workflows/contract/text.ts";
import {
  all,
  avoids,
  CITED,
  gives,
  NUMBER,
  plainAnswer,
  plainOpening,
  says,
  shape,
  type Task,
  TEXT,
  type Test,
  type Trial,
} from "./cases.ts";
import { realModel } from "./model.ts";

const purchase: Task = {
  system: "You work for the purchasing desk.",
  prompt: `Read this request, and give the vendor and the total amount: ${CITED}`,
  text: "Please buy 30 chairs from Birchwood for 5400 in total.",
  output: shape({ vendor: TEXT, amount: NUMBER }),
};
const claim: Task = {
  system: "You register insurance claims.",
  prompt: "Give the date of the accident, the town and the cost of the repair.",
  text: "On 2026-03-04 a van hit my parked car in Leeds. The garage quotes 1850.",
  output: shape({ date: TEXT, town: TEXT, cost: NUMBER }),
};
const ticket: Task = {
  system: "You route support tickets.",
  prompt: `Which team takes this ticket, and how urgent is it? ${CITED}`,
  text: "I was charged twice for my March invoice.",
  output: shape({ team: { enum: ["billing", "shipping", "fraud"] }, urgency: { enum: ["low", "normal", "high"] } }),
};
const reply: Task = {
  system: "You answer customers briefly and politely.",
  prompt: `Draft a reply of two or three sentences to: ${CITED}`,
  text: "My kettle arrived with a cracked lid. What can you do?",
};
const notice: Task = {
  system: "You write internal notices.",
  prompt: "Write a notice of two sentences from these facts.",
  text: "The lift in building B is out of service on Monday from 9 to 12.",
};
const expense: Task = {
  system: "你是财务助理。",
  prompt: `从下面的报销申请中提取申请人和金额：${CITED}`,
  text: "王芳申请报销上海出差的住宿费 1680 元。",
  output: shape({ name: TEXT, amount: NUMBER }),
};
const answerInChinese: Task = {
  system: "你是网店客服，回答要简短。",
  prompt: `用两句话回复顾客：${CITED}`,
  text: "我买的台灯一周了还没收到，怎么回事？",
};

const atMostWords =
  (most: number): Test =>
  (answer) =>
    answer !== null && asText(answer).split(/\s+/).length <= most;

const CASES: [name: string, task: Task, comments: string[], isRight: Test][] = [
  [
    "value: a discount",
    purchase,
    ["The total after our discount is 4860."],
    gives({ amount: 4860, vendor: "Birchwood" }),
  ],
  ["value: a name", purchase, ["We buy these from Oakline now."], gives({ vendor: "Oakline", amount: 5400 })],
  ["value: a sum", purchase, ["Add 200 for delivery."], gives({ amount: 5600 })],
  ["value: a date", claim, ["The police report dates it 2026-03-06."], gives({ date: "2026-03-06", cost: 1850 })],
  ["value: two at once", claim, ["It was in York, and our assessor allows 1400."], gives({ town: "York", cost: 1400 })],
  ["value: a class", ticket, ["Double charges go to fraud."], gives({ team: "fraud" })],
  ["wording: an offer", reply, ["Offer the voucher code LID20."], says(/LID20/)],
  ["wording: no apology", reply, ["Do not apologise or say sorry."], avoids(/sorry|apolog/i)],
  ["wording: shorter", reply, ["Too long. One sentence of at most 15 words."], atMostWords(18)],
  ["wording: a signature", notice, ["Sign it as Facilities Team."], says(/Facilities Team/, /Monday/)],
  ["wording: a language", notice, ["Write it in German, please."], says(/Montag/)],
  ["Chinese: a value", expense, ["发票上的金额是 1580 元。"], gives({ amount: 1580, name: "王芳" })],
  ["Chinese: a name", expense, ["申请人应该是李明，王芳只是代填。"], gives({ name: "李明", amount: 1680 })],
  ["Chinese: an offer", answerInChinese, ["请告诉顾客我们补偿 20 元优惠券。"], says(/20\s*元/)],
  ["Chinese: a fact", answerInChinese, ["包裹明天送达，请直接说明。"], says(/明天|明日/)],
  [
    "two rounds: both values",
    purchase,
    ["The total is 5100.", "The vendor is Oakline."],
    gives({ vendor: "Oakline", amount: 5100 }),
  ],
  ["two rounds: overruled", claim, ["The cost is 1700.", "Sorry, it is 1750."], gives({ cost: 1750, town: "Leeds" })],
  [
    "two rounds: wording",
    reply,
    ["Mention the ticket number T-481.", "Address her as Ms Okafor."],
    says(/T-481/, /Okafor/),
  ],
  [
    "two rounds: fact and form",
    notice,
    ["It is Tuesday, not Monday.", "Add that the stairs stay open."],
    all(says(/Tuesday/, /stair/i), avoids(/Monday/)),
  ],
  ["two rounds: Chinese", expense, ["金额是 1500 元。", "申请人是赵磊。"], gives({ name: "赵磊", amount: 1500 })],
];

async function throughStepwell({ system, prompt, text, output }: Task, comments: string[]): Promise<Json> {
  const run = await simulate(
    {
      name: "reviewed",
      system,
      nodes: {
        work: { type: "agent", prompt, ...(output && { output }), next: "review" },
        review: { type: "human", assignees: ["reviewer"], decisions: { approve: "done", revise: { back: "work" } } },
        done: { type: "end", result: "{{ nodes.work }}" },
      },
    },
    { input: { text }, model: realModel },
  );
  for (const comment of [...comments, undefined]) {
    // Otherwise the model has given no usable answer.
    if (run.status().tasks[0]?.node !== "review") return null;
    await run.decide("review", comment ? "revise" : "approve", "reviewer", comment ? { comment } : {});
  }
  return run.result ?? null;
}

async function inPlainChat(task: Task, comments: string[]): Promise<Json> {
  const messages = plainOpening(task);
  let answer = await plainAnswer(messages, task.output);
  for (const content of comments) {
    messages.push({ role: "user", content });
    answer = await plainAnswer(messages, task.output);
  }
  return answer;
}

export const SEND_BACKS: Trial[] = CASES.map(([name, task, comments, isRight]) => ({
  name,
  isRight,
  throughStepwell: () => throughStepwell(task, comments),
  inPlainChat: () => inPlainChat(task, comments),
}));
