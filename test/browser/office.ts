/** A small office with a little of everything that the console shows. Its model is scripted. */
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { scriptedModel } from "../../examples/purchase/scripted-model.ts";
import example from "../../examples/purchase/stepwell.config.ts";

export const REQUEST = "Please buy 12 laptops from Northwind for 14400 in total.";
export const CORRECTION = "The total after our discount is 12900.";

const purchase = parse(
  readFileSync(new URL("../../examples/purchase/processes/purchase.yaml", import.meta.url), "utf8"),
);

const expenses = parse(`
name: expense-claim
description: Pays back what somebody has spent, once their manager and two of finance agree.
input:
  type: object
  required: [purpose, category, lines, receipt, truthful]
  properties:
    purpose: { type: string, maxLength: 100, examples: [Trade fair in Leipzig] }
    category: { enum: [travel, equipment, training] }
    spentOn: { type: string, format: date }
    lines:
      type: array
      title: What was paid
      minItems: 1
      items:
        type: object
        title: Payment
        required: [item, amount]
        properties: { item: { type: string }, amount: { type: number, exclusiveMinimum: 0 } }
    receipt: { type: object, required: [$file], description: "A photo, a PDF or a spreadsheet." }
    truthful: { type: boolean, const: true, title: I paid this myself }
nodes:
  manager:
    type: human
    title: Approve this claim?
    assignees: [mia]
    show: [input]
    form:
      type: object
      required: [costCentre]
      properties:
        costCentre: { type: string, pattern: '^CC-[0-9]+$', description: Such as CC-410. }
        billable: { type: boolean, title: Bill it to a customer }
    decisions:
      approve: finance
      reject: { to: refused, form: { type: object, required: [reason], properties: { reason: { type: string } } } }
  finance:
    type: human
    title: Release the payment?
    assignees: ["role:finance"]
    rule: { quorum: 2 }
    show: [input.lines, input.receipt, nodes.manager.data]
    decisions: { approve: pay, reject: refused }
  pay: { type: tool, tool: pay, next: paid }
  paid: { type: end, result: { reference: "{{ nodes.pay.reference }}" } }
  refused: { type: end }
`);

const tender = parse(`
name: tender
description: Has each bidder checked by a process of its own.
input: { type: object, required: [vendors], properties: { vendors: { type: array, items: { type: string } } } }
nodes:
  bidders:
    type: call
    process: vendor-check
    forEach: input.vendors
    label: "{{ item }}"
    input: { vendor: "{{ item }}" }
    next: done
  done: { type: end, result: "{{ nodes.bidders }}" }
`);

const vendorCheck = parse(`
name: vendor-check
description: Looks a vendor up in the register, and remembers its terms.
nodes:
  register:
    type: tool
    tool: lookUp
    args: { vendor: "{{ input.vendor }}" }
    retry: { attempts: 1 }
    learn: [{ key: "Terms of {{ input.vendor }}", value: "{{ output }}" }]
    next: risks
  risks: { type: agent, prompt: "In one sentence, name the legal risks of buying from {{ input.vendor }}.", next: done }
  done: { type: end, result: "{{ nodes.risks }}" }
`);

const desk = parse(`
name: front-desk
description: Books rooms, and writes a line for a card.
nodes:
  chat:
    type: conversation
    model: desk
    say: Hello! I can book a room, or write a line for a card.
    timeout: 30d
    onTimeout: done
    rooms:
      booking:
        purpose: Book a meeting room
        fields:
          type: object
          required: [people, day]
          properties:
            people: { type: integer, minimum: 1, x-ask: For how many people? }
            day: { type: string, x-ask: { en: On which day?, zh: 哪一天？ } }
        next: allow
      card: { purpose: Write a line for a greeting card, topic: good wishes }
  allow: { type: human, title: Allow this booking?, assignees: [mia], decisions: { approve: book } }
  book: { type: tool, tool: pay, next: done }
  done: { type: end, result: "{{ nodes.chat.fields }}" }
`);

function deskScript({ prompt, messages }) {
  const message = prompt.replace(/^.*<\/data>\s*/s, "");
  const room = /the room "(\w+)"/.exec(messages[0].content)?.[1];
  const intent = /card/.test(message) ? "card" : "booking";
  if (!room) return { intent };
  if (room !== intent) return { offTopic: true };
  if (room === "card")
    return { offTopic: false, topic: "a new job", text: "New desk, new view:\nall the best to you!" };
  const [people, day] = [/\d+/.exec(message)?.[0], /\w+day|周./.exec(message)?.[0]];
  return { offTopic: false, fields: { people: people ? Number(people) : null, day: day ?? null } };
}

export const POLICY = `# Travel policy

Book trips through the office, **at least five days** ahead.

## What we pay

| Item | Most per day |
|---|--:|
| Hotel | 140 |
| Meals | 45 |

- Trains in second class
- Taxis only after 22:00

Keep every receipt for the claim.
`;

/** Its first version is released, and its second has a blocking finding and a soft one. */
export async function policy(engine, id: string) {
  const { hash } = await api(engine, "/documents?actor=mia", { id, folder: "handbook", markdown: POLICY });
  const base = { version: 1, hash };
  await api(engine, `/documents/${id}/release?actor=mia`, base);
  const markdown = POLICY.replace("five days", "two weeks")
    .replace("Keep every receipt", "Needless to say, keep every receipt")
    .concat("\nQuestions go to mia.private@example.org.\n");
  return api(engine, `/documents/${id}/versions?actor=sam`, { base, markdown, comment: "Earlier booking" });
}

export function office({ script = scriptedModel, processes = [] as object[] } = {}) {
  const register = { isDown: true };
  const lookUp = ({ vendor }) => {
    if (vendor === "Fabrikam" && register.isDown) throw new Error("The company register did not answer.");
    return { paymentDays: 30, currency: "EUR" };
  };
  const config = {
    models: { default: { script, price: { input: 2.5, output: 10 } }, desk: { script: deskScript } },
    documents: {
      bannedPhrases: { phrases: ["needless to say"], severity: "warn" },
      formats: { title: { mediaType: "text/plain", extension: "txt", render: ({ title }) => title } },
    },
    processes: [purchase, expenses, tender, vendorCheck, desk, ...processes],
    tools: [
      ...(example.tools ?? []),
      { name: "pay", description: "Pays.", input: {}, risk: "write", run: () => ({ reference: "PAY-1042" }) },
      { name: "lookUp", description: "Reads the register.", input: {}, risk: "read", run: lookUp },
    ],
    people: {
      ann: { roles: ["finance"] },
      bob: { roles: ["finance"] },
      chen: { roles: ["finance"] },
      mia: { roles: ["manager"] },
      sam: {},
      ops: { roles: ["admin"] },
    },
  };
  return { config, register };
}

/** Calls the API, and throws its refusal. A Buffer is uploaded as it is. */
export async function api(engine, path: string, body?: object, headers = {}) {
  const sent = Buffer.isBuffer(body) ? body : JSON.stringify(body);
  const response = await fetch(`${engine.records.url}/api${path}`, {
    method: body ? "POST" : "GET",
    body: sent,
    headers: { ...(!Buffer.isBuffer(body) && { "content-type": "application/json" }), ...headers },
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.message), answer);
  return answer;
}

export async function claim(engine, id: string, more = {}) {
  const receipt = await api(engine, "/files?name=receipts.csv", Buffer.from("item,amount\nTrain,184.5\nHotel,1260\n"));
  const lines = [
    { item: "Train, return", amount: 184.5 },
    { item: "Hotel, 4 nights", amount: 1260 },
  ];
  const input = { purpose: "Trade fair in Leipzig", category: "travel", lines, receipt, truthful: true, ...more };
  return engine.start("expense-claim", input, { id, actor: "sam" });
}
