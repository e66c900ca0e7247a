/** The processes of a busy day at the office, and a way to look at a page in every setting. Its models are scripted. */
import { join } from "node:path";
import { expect } from "vitest";
import { parse } from "yaml";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { DESKTOP, flawsOf, PHONE, SCREENSHOTS } from "./browser.ts";

export const trip = parse(`
name: trip
description: Asks for a business trip.
index: { amount: "{{ input.amount }}" }
input:
  type: object
  required: [amount, purpose]
  properties:
    amount: { type: number, multipleOf: 0.01 }
    purpose: { type: string, maxLength: 100 }
    postcode: { type: integer }
    returnOn: { type: string, format: date, default: "2031-01-31" }
    legs: { type: array, items: { type: object } }
nodes:
  allow:
    type: human
    title: "Allow {{ input.amount }} EUR?"
    assignees: [mia]
    show: [input]
    decisions: { approve: booked, reject: refused }
  booked: { type: end }
  refused: { type: end, error: REFUSED }
`);

const contract = parse(`
name: contract
nodes:
  draft: { type: agent, model: plain, prompt: Write the terms., next: check }
  check:
    type: human
    title: Check the contract
    assignees: [mia]
    show: [nodes.draft]
    defaults: { ledger: L-7, dueOn: "2031-03-01", scan: "{{ input.scan }}" }
    form:
      type: object
      properties:
        ledger: { type: string }
        dueOn: { type: string, format: date }
        scan: { type: object, required: [$file] }
        remark: { type: string }
    decisions:
      approve: sign
      revise: { back: draft }
      reject: { to: done, form: { type: object, required: [reason], properties: { reason: { type: string } } } }
  sign:
    type: human
    title: Sign the contract?
    assignees: [ann, bob, chen]
    rule: all
    form: { type: object, properties: { ceiling: { type: string, title: Highest sum } } }
    decisions: { approve: done, reject: done }
  done: { type: end }
`);

const payout = parse(`
name: payout
nodes:
  rate: { type: tool, tool: rate, retry: { attempts: 1 }, next: letter }
  letter: { type: agent, model: broken, prompt: Write the letter., retry: { attempts: 1 }, next: wire }
  wire: { type: tool, tool: wire, args: { to: "{{ input.to }}", amount: "{{ 100.0 * nodes.rate.eur }}" }, next: paid }
  paid: { type: end, result: { reference: "{{ nodes.wire.reference }}", letter: "{{ nodes.letter }}" } }
`);

const payroll = parse(`
name: payroll
nodes:
  intro: { type: agent, model: plain, prompt: Say hello., output: { type: object, required: [greeting] }, next: each }
  each: { type: call, process: payout, input: { to: Fabrikam }, next: done }
  done: { type: end }
`);

const mailing = parse(`
name: mailing
nodes:
  send: { type: tool, tool: slow, forEach: [a, b, c], args: { to: "{{ item }}" }, next: done }
  done: { type: end }
`);

const regions = Array.from({ length: 14 }, (_, at) => `region${at + 1}`);
const survey = {
  name: "survey",
  nodes: {
    begin: { type: "split", branches: Object.fromEntries(regions.map((id) => [id, id])), join: "gather" },
    ...Object.fromEntries(regions.map((id) => [id, { type: "agent", prompt: id, next: `${id}Summary` }])),
    ...Object.fromEntries(regions.map((id) => [`${id}Summary`, { type: "agent", prompt: id, next: "gather" }])),
    gather: { type: "join", next: "done" },
    done: { type: "end" },
  },
};

/** What to add to the office's configuration. `wired` has every payment that reached the bank. */
export function desk(config) {
  const wired: object[] = [];
  const fail = (error: Error) => () => Promise.reject(error);
  const wire = (args) => {
    wired.push(args);
    throw new StepwellError("OUTCOME_UNKNOWN", "The bank hung up.");
  };
  const slow = (_args, { signal }) => new Promise((_, reject) => signal.addEventListener("abort", reject));
  const price = { input: 1000, output: 1000 };
  const plain = ({ prompt }) => (prompt.includes("put that right") ? { greeting: "Hello" } : "Net 30 days.");
  return {
    wired,
    config: {
      ...config,
      processes: [...config.processes, trip, contract, payout, payroll, mailing, survey],
      models: { ...config.models, plain: { script: plain, price }, broken: { ...config.models.broken, price } },
      tools: [
        ...config.tools,
        { name: "rate", risk: "read", run: fail(new Error("No rates today.")) },
        { name: "wire", risk: "write", run: wire },
        { name: "slow", risk: "read", run: slow },
      ],
    },
  };
}

/** Fails on any flaw of the page as it is. With STEPWELL_SCREENSHOTS, it also does so in the other settings, and saves each. */
export async function look(page, name: string): Promise<void> {
  await page.locator(".loading").first().waitFor({ state: "detached" });
  if (!SCREENSHOTS) return expect(await flawsOf(page)).toEqual([]);
  const [size, language] = [page.viewportSize(), await page.locator("html").getAttribute("lang")];
  for (const lang of ["en", "zh-Hans"]) {
    await speak(page, lang);
    for (const [device, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
      await page.setViewportSize(viewport);
      expect.soft(await flawsOf(page), `${name} ${device} ${lang}`).toEqual([]);
      const fullPage = (await page.getByRole("dialog").count()) === 0;
      await page.screenshot({ path: join(SCREENSHOTS, `${name}.${device}-${lang.slice(0, 2)}.png`), fullPage });
    }
  }
  await Promise.all([page.setViewportSize(size), speak(page, language)]);
}

/** As if the language had been chosen in another tab, which also works under a dialog. */
export async function speak(page, lang: string): Promise<void> {
  await page.evaluate(`localStorage.setItem("stepwell.language", '"${lang}"');
    dispatchEvent(new StorageEvent("storage", { key: "stepwell.language" }))`);
  await page.locator(`html[lang="${lang}"]`).waitFor();
}
