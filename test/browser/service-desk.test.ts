/** The desk of `examples/support`, with sign-in, as a customer and a member of staff use it. Its model is scripted. */
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { scriptedReply } from "../../client/testing/scripted/scripted-reply.ts";
import { scriptedModel } from "../../examples/support/scripted-model.ts";
import example from "../../examples/support/stepwell.config.ts";
import { ofType, useEngine } from "../setup/engine.ts";
import { flawsOf, lacksChromium, PHONE, press, SCREENSHOTS, see, useBrowser } from "./browser.ts";

const read = (name) => readFileSync(`examples/support/processes/${name}`, "utf8");
const desk = parse(read("desk.yaml"));
desk.nodes.desk.rooms.orders.rules = read("exchanges.md");
const keyOf = (actor) => `key-of-${actor}`.padEnd(40, "0");

/** The example's script, which stops in the middle of its offer until it is told to go on. */
async function startSlowModel() {
  const model = { goOn: () => {}, systems: [] as string[] };
  let calls = 0;
  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    for (const message of messages) message.content ??= "";
    model.systems.push(messages[0].content);
    const prompt = messages.findLast(({ role }) => role === "user").content;
    const { text, toolCalls, finishReason } = scriptedReply(scriptedModel({ prompt, messages }), () => `c${++calls}`);
    const send = (choice) => response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
    const [start, rest] = text.split(/(?= \(order)/);
    response.writeHead(200, { "content-type": "text/event-stream" });
    send({ delta: { role: "assistant", content: start } });
    if (rest) await new Promise<void>((resolve) => Object.assign(model, { goOn: resolve }));
    const tool_calls = toolCalls.map(({ id, ...call }, index) => ({ index, id, type: "function", function: call }));
    send({ delta: { content: rest, tool_calls }, finish_reason: finishReason });
    response.end("data: [DONE]\n\n");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return Object.assign(model, { server, baseURL: `http://127.0.0.1:${server.address().port}/v1` });
}

describe.skipIf(lacksChromium)("a service desk", () => {
  let model: Awaited<ReturnType<typeof startSlowModel>>;
  const engine = useEngine(async () => {
    model = await startSlowModel();
    return {
      processes: [desk],
      tools: example.tools,
      people: { ...example.people, mara: { name: "Mara" } },
      models: { default: { baseURL: model.baseURL, model: "slow", stream: true } },
      signingKey: "signing-key-".repeat(3),
      auth: { apiKeys: ["mara", "sam"].map((actor) => ({ actor, key: keyOf(actor) })) },
    };
  });
  afterAll(() => model?.server.close());
  const open = useBrowser(() => engine.records.url);

  async function signedIn(actor, path, options = {}) {
    const page = await open(path, options);
    await page.getByLabel("API key").fill(keyOf(actor));
    await press(page, "Sign in");
    const log = page.getByRole("log");
    const say = async (text, reply = text) => {
      await page.getByLabel("Message", { exact: true }).fill(text);
      await page.keyboard.press("Enter");
      await see(log, reply);
      await page.locator(".composer [aria-busy=false]").waitFor();
    };
    return { page, log, say };
  }

  test("takes a customer from sign-in through a confirmed exchange to a person and back", {
    timeout: 180_000,
  }, async () => {
    const mara = await signedIn("mara", "/chat", { viewport: PHONE });
    await press(mara.page, "New chat");
    await see(mara.log, "Welcome to the service desk.");
    await mara.say("I want to exchange my teapot", "e-mail address, or your full name and postcode");
    await mara.say("I am Mara Lindqvist", "What is the postcode?");
    // The message is acknowledged, and the start of the reply shown, while the model has yet to finish.
    await mara.say("41107", /^I can exchange your teapot$/);
    model.goOn();
    await see(mara.log, "for a green teapot.");
    await mara.say("I'll take that one", "with order “A-100”, new item “green teapot” and customer number “c1”.");
    await mara.say("Maybe", "Please answer yes or no.");
    await mara.say("Yes, please proceed.", "Your green teapot is on its way.");
    await mara.say("Let me talk to a person", "A colleague will take over");

    const sam = await signedIn("sam", "/");
    await press(sam.page, /Mara Lindqvist asks for a person/);
    await see(sam.log, "I'll take that one");
    await sam.say("Hello, this is Sam.");
    await see(mara.log, "Hello, this is Sam.");
    await mara.say("Can I keep the old lid?");
    await see(sam.log, "Can I keep the old lid?");
    const lastTwo = async ({ log }) => (await log.locator(".bubble").allTextContents()).slice(-2);
    await expect.poll(() => lastTwo(mara)).toEqual(["Sam ReyesHello, this is Sam.", "You: Can I keep the old lid?"]);
    await expect.poll(() => lastTwo(sam)).toEqual(["You: Hello, this is Sam.", "MaraCan I keep the old lid?"]);
    for (const [name, { page }] of Object.entries({ mara, sam })) {
      if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/hand-over.${name}.png`, fullPage: true });
      expect(await flawsOf(page)).toEqual([]);
    }

    await sam.page.getByLabel(/^Comment/).fill("She may keep the lid.");
    await press(sam.page, "Hand back");
    await see(mara.log, "You are back with the assistant.");
    await mara.say("My new address is 4 Mill Lane, Lund", "Is that right?");
    await mara.say("Yes, I confirm.", "Your parcels now go to 4 Mill Lane, Lund.");
    expect(model.systems.at(-1)).toContain("She may keep the lid.");
    expect(await mara.log.textContent()).not.toContain("She may keep");

    const { uid } = await engine.row({ id: decodeURIComponent(new URL(mara.page.url()).pathname.split("/")[2]) });
    const events = await engine.sql("select type, data from events where uid = $1 order by seq", uid);
    expect(ofType(events, "tool.completed").map(({ data }) => data.tool)).toEqual([
      "listOrders",
      "exchangeItem",
      "changeAddress",
    ]);
  });
});
