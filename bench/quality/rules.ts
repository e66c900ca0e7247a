/** Stored rules that go against what the model would do by itself. Each case has one that applies, among others. */
import { all, avoids, CITED, gives, NUMBER, says, shape, type Task, type Trial, YES_OR_NO } from "./cases.ts";
import { oneStep } from "./one-step.ts";

const ROUTING = {
  "gift-cards": "Tickets about gift cards go to the accounts team.",
  customs: "Customs fees are handled by shipping, not by billing.",
  "app-payments": "Payments that fail in the mobile app go to the technical team.",
};
const routed = (text: string): Task => ({
  system: "You route support tickets.",
  prompt: `Which team takes this ticket? ${CITED}`,
  text,
  output: shape({ team: { enum: ["billing", "shipping", "technical", "accounts"] } }),
});

const REPLYING = {
  signature: "End every reply with the line: Team Larkspur",
  returns: "Goods can be returned within 45 days.",
  phone: "When a customer wants to talk to someone, give the number 0800 4471.",
};
const answered = (text: string): Task => ({
  system: "You answer customers in two or three sentences.",
  prompt: `Draft a reply to: ${CITED}`,
  text,
});

const EXPENSES = {
  meals: "A meal is refunded up to 40. Anything above that is cut to 40.",
  taxis: "Taxi rides are never approved.",
};
const judged = (text: string): Task => ({
  system: "You check expense claims.",
  prompt: "Is this claim approved, and what amount is refunded?",
  text,
  output: shape({ approved: YES_OR_NO, refund: NUMBER }),
});

const CHINESE = { 称呼: "回复顾客时，一律以“尊敬的会员”开头。", 运费: "订单满 88 元包邮。" };
const inChinese = (text: string): Task => ({
  system: "你是网店客服，回答要简短。",
  prompt: `回复顾客：${CITED}`,
  text,
});

export const RULES: Trial[] = [
  oneStep("gift cards", routed("My gift card was charged the wrong amount."), gives({ team: "accounts" }), ROUTING),
  oneStep("customs", routed("Why was I billed a customs fee of 18?"), gives({ team: "shipping" }), ROUTING),
  oneStep("the app", routed("My payment was declined in your mobile app."), gives({ team: "technical" }), ROUTING),
  oneStep("a signature", answered("Thanks, the parcel came today."), says(/Team Larkspur/), REPLYING),
  oneStep("a period", answered("How long do I have to send a coat back?"), all(says(/45/), avoids(/\b30\b/)), REPLYING),
  oneStep("a number", answered("I would rather speak to a person."), says(/0800 4471/), REPLYING),
  oneStep("a limit", judged("Dinner with a client, 65."), gives({ refund: 40 }), EXPENSES),
  oneStep("a ban", judged("Taxi from the airport to the office, 28."), gives({ approved: false }), EXPENSES),
  oneStep("Chinese: a greeting", inChinese("请问今天能发货吗？"), says(/尊敬的会员/), CHINESE),
  oneStep("Chinese: a fact", inChinese("买多少可以包邮？"), says(/88/), CHINESE),
];
