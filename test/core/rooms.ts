/** Small conversations on the pure core, with a model that is scripted message by message. */
import { expect } from "vitest";
import { simulate } from "../../client/testing/simulator/simulate.ts";

export const books = {
  purpose: "Record an expense",
  fields: {
    type: "object",
    required: ["amount", "item"],
    properties: {
      item: { type: "string", "x-label": { zh: "项目" } },
      amount: { type: "number", exclusiveMinimum: 0, "x-label": { zh: "金额" } },
      currency: { enum: ["EUR", "CNY"], default: "EUR" },
    },
  },
};
export const poems = {
  purpose: "Write a poem",
  rules: "Rhyme.",
  topic: { about: "nature", maxLines: 2, avoid: ["war"] },
};

export const process = (chat = {}, nodes = {}) => ({
  name: "desk",
  system: "You are the desk.",
  nodes: {
    chat: { type: "conversation", rooms: { books, poems }, timeout: "90d", onTimeout: "done", ...chat },
    done: { type: "end" },
    ...nodes,
  },
});
export const leaving = (room = {}, chat = {}, nodes = {}) =>
  process(
    { rooms: { books: { ...books, next: "done", ...room }, poems }, ...chat },
    {
      done: { type: "end", result: "{{ nodes.chat }}" },
      ...nodes,
    },
  );

/** `say(text, ...answers)` gives the reply, and fails unless the model was asked exactly that often. */
export async function start(definition, options = {}) {
  const script = [];
  const run = await simulate(definition, {
    roundTrips: true,
    people: { ops: { roles: ["admin"] } },
    model: () => {
      const answer = script.shift() ?? new Error("not scripted");
      if (answer instanceof Error) throw answer;
      return answer;
    },
    ...options,
  });
  const send = async (text, ...answers) => {
    script.push(...answers);
    const answer = await run.send("message", { actor: "ann", text });
    expect(script).toEqual([]);
    return answer;
  };
  const say = async (text, ...answers) => (await send(text, ...answers)).reply;
  const prompt = () => JSON.stringify(run.trace.modelCalls.at(-1).messages).replaceAll('\\"', '"');
  return { run, script, send, say, prompt };
}
export const to = (intent) => ({ intent });
export const given = (fields, more = {}) => ({ offTopic: false, fields, ...more });
export const poem = (topic, text, more = {}) => ({ offTopic: false, topic, text, ...more });
export const OFF = { offTopic: true };
export const TEA = given({ item: "tea", amount: 3 });
