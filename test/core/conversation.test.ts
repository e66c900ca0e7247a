import { describe, expect, it } from "vitest";
import { readRoom, readRoomIndex } from "../../activities/logic/conversation/room-index.ts";
import { MemoryKnowledge } from "../../client/testing/simulator/memory-knowledge.ts";
import { definitionFrom } from "../../client/testing/simulator/simulate.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { languageOf } from "../../workflows/nodes/conversation/wording.ts";
import { books, given, leaving, OFF, poem, poems, process, start, TEA, to } from "./rooms.ts";

describe("a fields room", () => {
  it("asks in the declared order, checks in code, takes a correction and confirms", async () => {
    const { run, say } = await start(leaving());
    expect(await say("an expense", to("books"), given({}))).toBe("What is the item?");
    expect(await say("tea, -3", given({ item: "tea", amount: -3 }))).toBe(
      "I cannot use that amount: it must be > 0.\nWhat is the amount?",
    );
    expect(await say("3", given({ amount: "3", item: null }))).toBe(
      "item: tea\namount: 3\ncurrency: EUR\nIs that right?",
    );
    expect(await say("no", given({}, { confirmed: true }))).toBe("What should I change?");
    expect(await say("yes, but 4", given({ amount: 4 }, { confirmed: true }))).toMatch(/amount: 4.*Is that right/s);
    expect(await say("fine by me", given({}, { confirmed: true }))).toMatch(/^Noted/);
    expect(run.result).toEqual({ room: "books", fields: { item: "tea", amount: 4, currency: "EUR" }, text: null });
  });

  it("speaks the user's language, and keeps it through a message that does not tell", async () => {
    const { say } = await start(process());
    expect(await say("记一笔账", to("books"), given({}))).toBe("请问项目是什么？");
    expect(await say("KFC 0", given({ item: "KFC", amount: 0 }))).toBe(
      "金额不符合要求：必须大于 0。\n请问金额是什么？",
    );
  });

  it("shows a value under its name in x-options", async () => {
    const kind = { enum: ["food", "rent"], "x-options": { food: { zh: "餐饮" }, rent: "Rent" } };
    const { say } = await start(process({ rooms: { books: { purpose: "p", fields: { properties: { kind } } } } }));
    expect(await say("a toy", given({ kind: "toy" }))).toMatch(/it must be one of food.*Rent/);
    expect(await say("玩具", given({ kind: "toy" }))).toMatch(/只能是 餐饮.*Rent 之一/);
    expect(await say("午饭", given({ kind: "food" }))).toBe("kind：餐饮\n这样对吗？");
  });

  it("uses the room's wording, then the node's", async () => {
    const rooms = { books: { ...books, replies: { ask: "{{ input.name }}, the {{ field }}?" } } };
    const replies = { ask: "unused", confirm: { en: "{{ fields.amount * 2 }}?" } };
    const { say } = await start(process({ rooms, replies }), { input: { name: "Ann" } });
    expect(await say("hello", given({}))).toBe("Ann, the item?");
    expect(await say("tea 3", TEA)).toBe("6?");
  });

  it("tells the user of a failed check, and does not finish", async () => {
    const check = { that: "output.fields.amount < input.most", message: "That is over the limit." };
    const { run, say } = await start(leaving({ check, confirm: false }), { input: { most: 3 } });
    expect(await say("tea 3", to("books"), TEA)).toBe("That is over the limit.\nWhat should I change?");
    await say("2", given({ amount: 2 }));
    expect(run.result.fields.amount).toBe(2);
  });

  it("keeps a finished entry when the model spells one of its values another way", async () => {
    const { say } = await start(process({ rooms: { books: { ...books, confirm: false } } }));
    await say("3 for oolong", given({ item: "Oolong", amount: 3 }));
    expect(await say("see you", given({ item: "oolong", amount: 3 }))).toContain("amount: 3");
  });

  it("forgets a value, or all of them, when told to", async () => {
    const { say } = await start(process());
    await say("tea 3", to("books"), TEA);
    expect(await say("not 3", given({}, { clear: ["amount"] }))).toBe("What is the amount?");
    expect(await say("forget it", given({}, { startOver: true }))).toMatch(/dropped/);
    expect(await say("5", given({ amount: 5 }))).toBe("What is the item?");
  });
});

describe("a topic room", () => {
  it("sends a text that is out of bounds back, and ends in the fixed reply", async () => {
    const { run, say, prompt } = await start(process({ replies: { fallback: "No poem today." } }));
    expect(await say("a poem", to("poems"), poem("sun", "a\nb\nc"), poem("sun", "War!"), poem("sun", "warm"))).toBe(
      "warm",
    );
    expect(prompt()).toMatch(/fails a check.*must not mention/);
    expect(await say("another", "not JSON", {}, poem("sun", "war"))).toBe("No poem today.");
    expect(run.status().warnings).toMatchObject([{ code: "INVALID_OUTPUT" }]);
    expect(await say("rain", poem("rain", "wet"))).toBe("wet");
    await say("snow", poem("snow", "cold"));
    expect(prompt()).toContain('topics: ["sun","rain"]');
  });

  it("holds an answer to minConfidence", async () => {
    const { say } = await start(process({ rooms: { poems }, minConfidence: 0.9 }));
    const unsure = { $reply: { content: JSON.stringify(poem("sun", "hm")), logprobs: [-2] } };
    expect(await say("a poem", unsure, unsure, unsure)).toMatch(/^Sorry/);
  });

  it("collects its fields first, and leaves with the text that the user accepts", async () => {
    const fields = { required: ["form"], properties: { form: { enum: ["haiku"] } } };
    const rooms = { poems: { ...poems, fields, confirm: true, next: "done" } };
    const { run, say } = await start(leaving({}, { rooms }));
    expect(await say("a poem", poem("sun", "early"))).toBe("What is the form?");
    expect(await say("haiku", poem("sun", "bright", { fields: { form: "haiku" } }))).toBe("bright\nIs that right?");
    await say("yes", poem("sun", ""));
    expect(run.result).toEqual({ room: "poems", fields: { form: "haiku" }, text: "bright" });
  });
});

describe("rooms", () => {
  it("resume where they stood, and see an index of each other's products but no words", async () => {
    const { run, say, prompt } = await start(process());
    await say("bought oolong", to("books"), given({ item: "oolong" }));
    await say("verse on Selene", OFF, to("poems"), poem("moon", "silver coin"));
    expect(prompt()).toMatch(/You are the desk.*Rhyme/);
    expect(prompt()).not.toMatch(/oolong|expense/);
    await run.wait("30d");
    expect(await say("it was 3", OFF, to("books"), given({ amount: 3 }))).toMatch(/item: oolong\namount: 3/);
    expect(prompt()).toContain('otherRooms: {"poems":{"finished":1,"latest":[{"topic":"moon"}]}}');
    expect(prompt()).toContain("bought oolong");
    expect(prompt()).not.toMatch(/Selene|silver|Rhyme/);
  });

  it("store their whole transcript, with only a mark for a message that was off topic", async () => {
    const { run, say } = await start(process());
    await say("poem 0", to("poems"), poem("moon", "text 0"));
    for (let at = 1; at < 8; at++) await say(`poem ${at}`, poem(at < 4 ? "moon" : "sea", `text ${at}`));
    await say("tea 3", OFF, to("books"), TEA);
    const { house } = Object.values(run.state.works).find(({ kind }) => kind === "visit").data.at;
    const files = [await readRoom((await readRoomIndex(house, run.records)).rooms.poems, run.records)];
    while (files[0].earlier) files.unshift(await readRoom(files[0].earlier, run.records));
    expect(files.map(({ exchange }) => exchange)).toEqual([
      ...Array.from({ length: 8 }, (_, at) => ({ user: `poem ${at}`, assistant: `text ${at}` })),
      { offTopic: true },
    ]);
    expect(files.at(-1).topics).toEqual(["moon", "sea"]);
  });

  it("cannot recall another room's words", async () => {
    const tools = [
      { name: "look", description: "Look", input: { type: "object" }, risk: "read", run: () => "fog ".repeat(9000) },
    ];
    const rooms = { books: { ...books, confirm: false, next: "chat" }, poems: { ...poems, tools: ["look"] } };
    const call = (name, args) => ({ $reply: { toolCalls: [{ name, arguments: args }] } });
    const { say, prompt } = await start(process({ rooms }), { tools });
    await say("bought oolong", to("books"), given({ item: "oolong", amount: 3 }));
    const searches = ["oolo", "fog"].map((search) => call("recall", { search }));
    await say("a poem", OFF, to("poems"), call("look", {}), ...searches, poem("sun", "warm"));
    expect(prompt()).toContain('"ref":"result:1"');
    expect(prompt()).not.toContain("oolong");
  });

  it("take their part of a message that is for two", async () => {
    const { run, say } = await start(process());
    await say("tea 3", to("books"), TEA);
    const both = given({}, { confirmed: true, partlyOffTopic: true });
    expect(await say("right, and a poem", both, to("poems"), poem("sun", "warm"))).toMatch(/^Noted.*\nwarm$/s);
    expect(run.trace.modelCalls.at(-2).output.properties.intent.enum).toEqual(["poems", "none"]);
  });

  it("have the intent named when one finds nothing in a message", async () => {
    const { say, prompt } = await start(process({ rooms: { books: { ...books, confirm: false }, poems } }));
    await say("tea for 3", to("books"), TEA);
    expect(await say("ok, thanks", given({}))).toBe("Is there anything else?");
    expect(await say("was that a lot?", given({}), to("books"))).toBe("Is there anything else?");
    expect(prompt()).toContain("books: Record an expense (item, amount, currency)");
    expect(await say("rhyme on rain", given({}), to("poems"), poem("rain", "Rain again."))).toBe("Rain again.");
  });

  it("let the user leave a confirmation, and say so if a yes with a question did not count", async () => {
    const { say } = await start(process());
    await say("tea for 3", to("books"), TEA);
    const partly = given({}, { confirmed: true, partlyOffTopic: true });
    expect(await say("Yes. What rhymes with rain?", partly, to("poems"), poem("rain", "Again."))).toMatch(
      /yes or no\.\nAgain\.$/,
    );
    await say("the tea", OFF, to("books"), given({}));
    expect(await say("rhyme on snow", given({}), to("poems"), poem("snow", "Slow."))).toBe("Slow.");
  });

  it("share only what `shared` lists", async () => {
    const tips = { purpose: "Tip", fields: { required: ["amount"], properties: { amount: { type: "number" } } } };
    const chat = { rooms: { books, tips }, shared: ["amount", "input.name"] };
    const { say, prompt } = await start(process(chat), { input: { name: "Ann", pin: "hidden" } });
    await say("tea 3", to("books"), TEA);
    expect(await say("tip the same", OFF, to("tips"), given({}))).toBe("amount: 3\nIs that right?");
    expect(prompt()).toContain('shared: {"input.name":"Ann","amount":3}');
    expect(prompt()).not.toMatch(/hidden|"tea/);
  });

  it("are listed when no room is meant, and a blank or huge message costs no call", async () => {
    const { say } = await start(process());
    expect(await say("weather?", to("none"))).toMatch(/- Record an expense\n- Write a poem$/);
    expect(await say("on taxes", to("poems"), OFF)).toMatch(/not sure/);
    expect(await say("x", to("attic"), to("attic"), to("attic"))).toMatch(/^Sorry/);
    expect(await say("  ")).toMatch(/not sure/);
    expect(await say("x".repeat(20_000))).toMatch(/too long/);
    expect(
      await say(`{{ now }} {{ 1 + 1 }}${"x".repeat(9000)}`, to("books"), given({ item: "{{ now }}", amount: 1 })),
    ).toContain("{{ now }}");
  });
});

describe("the node", () => {
  const review = { type: "human", assignees: ["ann"], decisions: { ok: "chat", redo: { back: "chat" }, stop: "done" } };

  it("answers with the task that follows, and resumes every room when it is entered again", async () => {
    const say_ = "{{ visits.chat > 1 ? 'Booked.' : '' }}";
    const { run, send, say, prompt } = await start(
      leaving({ next: "review", confirm: false }, { say: say_ }, { review }),
    );
    await say("a poem", to("poems"), poem("sun", "warm"));
    expect(await send("tea 3", OFF, to("books"), TEA)).toMatchObject({ task: run.task().id });
    await run.decide("review", "ok", "ann");
    expect(run.events.findLast(({ type }) => type === "message.replied").data.text).toBe("Booked.");
    expect(await say("5", given({ amount: 5 }))).toBe("What is the item?");
    await say("again", OFF, to("poems"), poem("sun", "hot"));
    expect(prompt()).toContain('lastText: "warm"');
  });

  it("is put back by a send-back to how that visit found it", async () => {
    const rooms = { poems: { ...poems, next: "review" } };
    const { run, say, prompt } = await start(process({ rooms }, { review }));
    await say("first tea", poem("tea", "warm"));
    await run.decide("review", "ok", "ann");
    await say("second tea", poem("tea", "cold"));
    await run.decide("review", "redo", "ann");
    await say("third", poem("tea", "gone"));
    expect(prompt()).toContain("first tea");
    expect(prompt()).not.toContain("second tea");
  });

  it("answers a burst of messages in order", async () => {
    const { run, script } = await start(process({ rooms: { poems } }));
    const numbers = Array.from({ length: 20 }, (_, at) => String(at));
    script.push(...numbers.map((text) => poem("sun", text)));
    const answers = numbers.map((text) => run.post("message", { actor: "ann", text: text.padEnd(500, ".") }));
    await run.settle();
    expect(answers.map((answer) => answer().reply)).toEqual(numbers);
  });

  it("times out after silence, however long it has gone on", async () => {
    const { run, say } = await start(process({ timeout: "1h" }));
    await run.wait("50m");
    await say("tea 3", to("books"), TEA);
    await run.wait("50m");
    expect(run.status().status).toBe("running");
    await run.wait("11m");
    expect(run.status().status).toBe("completed");
  });

  it("keeps the message through an incident, and the rooms through an error route", async () => {
    const retry = { attempts: 1 };
    const held = await start(process({ retry }));
    expect(await held.send("tea 3", to("books"), new Error("down"))).toEqual({ ok: true, task: held.run.task().id });
    held.script.push(TEA);
    await held.run.decide("chat", "retry", "ops");
    expect(held.run.events.findLast(({ type }) => type === "message.replied").data.text).toMatch(/amount: 3/);

    const { say } = await start(process({ retry, onError: "again" }, { again: { type: "choice", next: "chat" } }));
    await say("tea", to("books"), given({ item: "tea" }));
    await say("3", new Error("down"));
    expect(await say("3", given({ amount: 3 }))).toMatch(/item: tea\namount: 3/);
  });
});

describe("confirm: user", () => {
  const tools = [{ name: "pay", description: "Pay", input: { type: "object" }, risk: "write", run: () => "paid" }];
  const rooms = { poems: { ...poems, tools: [{ name: "pay", confirm: "user" }] } };
  const pay = (...sums) => ({ $reply: { toolCalls: sums.map((sum) => ({ name: "pay", arguments: { sum } })) } });

  it("puts each call to the user, and runs only those that get a yes", async () => {
    const { run, say } = await start(process({ rooms }), { tools });
    expect(await say("pay", pay(1, 2))).toBe("I am about to pay, with sum 1. Shall I go ahead?");
    expect(await say("No.")).toContain("sum 2");
    expect(run.trace.toolCalls).toEqual([]);
    expect(await say("Yes, please!", poem("pay", "One paid."))).toBe("One paid.\nI did not pay, with sum 1.");
    expect(run.trace.toolCalls).toMatchObject([{ args: { sum: 2 } }]);
  });

  it("takes anything else for a no, and answers it next", async () => {
    const { run, say } = await start(process({ rooms }), { tools });
    await say("pay", pay(1, 2));
    expect(await say("yes if it is free", poem("pay", "Paid!"), poem("pay", "It is not."))).toBe(
      "I did not pay, with sum 1.\nI did not pay, with sum 2.\nIt is not.",
    );
    expect(run.trace.toolCalls).toEqual([]);
  });

  it("has the last word on a write that failed", async () => {
    const refuse = ({ sum }) => (sum > 5 ? Promise.reject(new StepwellError("TOOL_FAILED", "Too much.")) : "paid");
    const free = { poems: { ...poems, tools: ["pay"] } };
    const { say } = await start(process({ rooms: free }), { tools: [{ ...tools[0], run: refuse }] });
    expect(await say("pay 9", pay(9), poem("pay", "Paid!"))).toBe("Paid!\nI did not pay, with sum 9.");
    expect(await say("pay what you can", pay(9), pay(5), poem("pay", "Both paid."))).toBe(
      "Both paid.\nI did not pay, with sum 9.",
    );
    const garbled = { $reply: { toolCalls: [{ name: "pay", arguments: [] }] } };
    expect(await say("pay 5", garbled, pay(5), poem("pay", "Paid 5."))).toBe("Paid 5.");
  });

  it("says how a write came out though the model gives no usable answer", async () => {
    const refuse = ({ sum }) => (sum > 5 ? Promise.reject(new StepwellError("TOOL_FAILED", "Too much.")) : "paid");
    const free = { poems: { ...poems, tools: ["pay"] } };
    const { say } = await start(process({ rooms: free }), { tools: [{ ...tools[0], run: refuse }] });
    expect(await say("pay 5", pay(5), OFF, OFF, OFF)).toMatch(/^I have made a change for you/);
    expect(await say("pay 9", pay(9), OFF, OFF, OFF)).toMatch(/was not completed/);
  });

  it("lets the user ask for a person in place of an answer", async () => {
    const { run, say } = await start(process({ rooms: { ...rooms, person: { purpose: "A person", next: "done" } } }), {
      tools,
    });
    await say("pay", to("poems"), pay(1));
    await say("Person!", OFF, OFF, to("person"));
    expect([run.status().status, run.trace.toolCalls]).toEqual(["completed", []]);
  });

  it("does not count a yes from before the question, or from somebody else", async () => {
    const { run, script, say } = await start(process({ rooms, from: "anyone" }), { tools });
    script.push(pay(1), poem("pay", "a"), poem("pay", "b"));
    for (const text of ["pay", "yes"]) run.post("message", { actor: "ann", text });
    await run.settle();
    await say("pay", pay(1));
    script.push(poem("pay", "c"), poem("pay", "d"));
    expect(await run.send("message", { actor: "bob", text: "yes" })).toMatchObject({
      reply: "I did not pay, with sum 1.\nd",
    });
    expect(run.trace.toolCalls).toEqual([]);
  });
});

describe("corrections", () => {
  it("become knowledge for their own room, by field and by topic", async () => {
    const knowledge = new MemoryKnowledge();
    const customer = "c1";
    const definition = leaving(
      {},
      { rooms: { books: { ...books, next: "done", customer }, poems: { ...poems, customer } } },
    );
    const first = await start(definition, { knowledge });
    await first.say("the moon", to("poems"), poem("moon", "cheese"));
    await first.say("not that", poem("moon", "silver", { correction: "never cheese" }));
    await first.say("tee 3", OFF, to("books"), given({ item: "tee", amount: 3 }));
    await first.say("tea", given({ item: "tea" }));
    await first.say("yes", given({}));

    const { say, prompt } = await start(definition, { knowledge });
    await say("tee under the moon", to("books"), given({ item: "tea" }));
    expect(prompt()).toContain('corrections: [{"field":"item","was":"tee","now":"tea"}]');
    await say("3", given({ amount: 3 }));
    expect(prompt()).not.toContain("corrections:");
    await say("a topic: tee", OFF, to("poems"), poem("golf", "green"));
    expect(prompt()).not.toContain("corrections:");
    await say("now moons", poem("moon", "pale"));
    expect(prompt()).toContain('corrections: [{"topic":"moon","correction":"never cheese"}]');
  });

  it.each([
    [{}, "ann", false],
    [{ customer: "{{ instance.startedBy }}" }, "ann", true],
    [{ customer: "{{ instance.startedBy }}" }, "bob", false],
    [{ customer: "{{ input.?customer }}" }, "ann", false],
    [{ learnCorrections: "shared" }, "bob", true],
  ])("under %j, Ann's are shown in a later conversation of %s: %j", async (keys, actor, isShown) => {
    const knowledge = new MemoryKnowledge();
    const rooms = { books: { ...books, ...keys }, poems: { ...poems, ...keys } };
    const first = await start(process({ rooms }), { knowledge, actor: "ann" });
    await first.say("the moon", to("poems"), poem("moon", "cheese"));
    await first.say("not that", poem("moon", "silver", { correction: "never cheese" }));
    await first.say("tee 3", OFF, to("books"), given({ item: "tee", amount: 3 }));
    await first.say("tea", given({ item: "tea" }));
    await first.run.wait("91d");

    const { run, script, prompt } = await start(process({ rooms }), { knowledge, actor });
    script.push(to("books"), given({}), OFF, to("poems"), poem("moon", "pale"));
    await run.send("message", { actor, text: "an expense" });
    expect(prompt().includes('"was":"tee"')).toBe(isShown);
    await run.send("message", { actor, text: "the moon" });
    expect(prompt().includes("never cheese")).toBe(isShown);
  });

  it("are found among many other people's on the same topic", async () => {
    const knowledge = new MemoryKnowledge();
    const alone = process({ rooms: { poems: { ...poems, customer: "{{ input.customer }}" } } });
    for (let at = 0; at < 30; at++) {
      const one = await start(alone, { knowledge, input: { customer: at } });
      await one.say("the moon", poem("moon", "cheese"));
      await one.say("not that", poem("moon", "silver", { correction: `rule of ${at}.` }));
      await one.run.wait("91d");
    }
    for (const at of [0, 15, 29]) {
      const { run, script, prompt } = await start(alone, { knowledge, input: { customer: at } });
      script.push(poem("moon", "pale"));
      await run.send("message", { actor: `user${at}`, text: "the moon" });
      expect(prompt().match(/rule of \d+/g)).toEqual([`rule of ${at}`]);
    }
  });

  it("are not kept under learnCorrections: false", async () => {
    const { run, say } = await start(leaving({ learnCorrections: false }));
    await say("tea 3", to("books"), TEA);
    await say("4", given({ amount: 4 }));
    await say("yes", given({}));
    expect(run.result.fields.amount).toBe(4);
    expect(run.events.filter(({ type }) => type.startsWith("knowledge."))).toEqual([]);
  });
});

it.each([
  [{ rooms: { a: { purpose: "p" } } }, /needs fields or a topic/],
  [{ rooms: { none: poems } }, /is reserved/],
  [{ rooms: { a: { purpose: "p", fields: { amount: { type: "number" } } } } }, /JSON Schema of an object/],
  [{ rooms: { a: { ...books, fields: { ...books.fields, required: ["amont"] } } } }, /Did you mean "amount"/],
  [{ rooms: { a: { ...poems, rules: "Greet {{ input.name }}" } } }, /is fixed text/],
  [
    { rooms: { a: { purpose: "p", fields: { properties: { a: { enum: ["food"], "x-options": { fod: "F" } } } } } } },
    /Did you mean "food"/,
  ],
  [{ rooms: { a: { purpose: "p", next: "done", rules: "Be kind." } } }, /has no effect in a room without/],
  [{ shared: ["colour"] }, /reads "colour"/],
  [{ replies: { ask: "{{ summary }}" } }, /reads "summary"/],
])("the checker refuses %j", (chat, message) => {
  expect(() => definitionFrom(process(chat))).toThrow(message);
});

it("reads a message's language", () => {
  expect(["在 Star Bucks 花了 30", "I had 饺子 for lunch today", "ok", "35"].map(languageOf)).toEqual([
    "zh",
    "en",
    undefined,
    undefined,
  ]);
});
