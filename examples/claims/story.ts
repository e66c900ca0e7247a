/** What the portal, the insurer's people and the bank do to two claims. */
import { readFile, writeFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { deliver, type InstanceHandle, type JsonObject, type Records, type Stepwell } from "../../client/index.ts";
import type { StandIns } from "./neighbours.ts";

const PATIENCE_MS = 600_000;

export interface Stage {
  stepwell: Stepwell;
  records: Records;
  standIns: StandIns;
  say(line: string): void;
}

async function until<T>(what: string, read: () => T | undefined): Promise<T> {
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await delay(50)) {
    const found = read();
    if (found !== undefined) return found;
  }
  throw new Error(`Waited in vain for ${what}.`);
}

async function fromPortal(
  { records, standIns }: Stage,
  hook: string,
  body: JsonObject,
  ...names: string[]
): Promise<string> {
  const files = await Promise.all(
    names.map(async (name) => ({ name, bytes: await readFile(new URL(`samples/${name}`, import.meta.url)) })),
  );
  const { id } = await deliver(`${records.url}/api/hooks/${hook}`, {
    secret: standIns.portalSecret,
    id: `${body.claimNo} ${hook}`,
    body: { customer: "customer", ...body },
    files,
  });
  return String(id);
}

async function file(stage: Stage, claimNo: string): Promise<InstanceHandle> {
  const body = { kind: "claim", claimNo, policyNo: "P-7731" };
  const id = await fromPortal(stage, "claims", body, "report.pdf", "estimate.xlsx");
  stage.say(`\nThe portal files ${claimNo}, with a PDF and a workbook: ${stage.records.url}/instances/${id}`);
  return stage.stepwell.instance(id);
}

/** Nobody acts before they have been told. */
async function mailTo({ standIns: { mails }, say }: Stage, person: string): Promise<void> {
  const mail = await until(`an e-mail to ${person}`, () => mails.find(({ to }) => to.startsWith(`${person}@`)));
  mails.splice(mails.indexOf(mail), 1);
  say(`  e-mail to ${mail.to}: ${mail.subject}`);
}

async function payoutAt(claim: InstanceHandle, node: string): Promise<string> {
  const { details } = await claim.nextTask(node);
  return String((details.show as JsonObject)["vars.payout"]);
}

async function decide(
  stage: Stage,
  claim: InstanceHandle,
  node: string,
  actor: string,
  decision: string,
): Promise<void> {
  await mailTo(stage, actor);
  const payout = await payoutAt(claim, node);
  const answer = await claim.decide({ task: (await claim.nextTask(node)).id, decision, actor });
  if (!answer.ok) throw new Error(answer.message);
  stage.say(`${actor} decides "${decision}" on a payout of ${payout}`);
}

export async function paidClaim(stage: Stage, claimNo: string, bundle: string): Promise<void> {
  const { records, standIns, say } = stage;
  const claim = await file(stage, claimNo);
  await mailTo(stage, "handler");
  say(`The payout would be ${await payoutAt(claim, "assess")}. Then a towing bill comes late.`);
  await fromPortal(stage, "documents", { kind: "documents", claimNo }, "towing.pdf");
  await decide(stage, claim, "assess", "handler", "accept");
  await decide(stage, claim, "sign", "lead", "release");
  await decide(stage, claim, "sign", "head", "release");

  const { id = null, amount, reference = null } = await until("the payment", () => [...standIns.payments.values()][0]);
  say(`The bank pays ${amount}, and calls back with the claim's number.`);
  const signature = { header: "x-signature" };
  await deliver(`${records.url}/api/hooks/bank`, {
    secret: standIns.bankSecret,
    signature,
    body: { reference, payment: id },
  });
  say(`${claimNo}: ${JSON.stringify((await claim.result()).result)}`);
  await mailTo(stage, "customer");

  const { items } = await records.instances({ q: claimNo, where: "payout>4000" });
  say(`A search for ${claimNo} with a payout above 4000 finds: ${items.map(({ title }) => title).join(", ")}`);
  await writeFile(bundle, await records.export(claim.id));
  say(`Its audit bundle is ${bundle}`);
}

export async function withdrawnClaim(stage: Stage, claimNo: string): Promise<void> {
  const claim = await file(stage, claimNo);
  await mailTo(stage, "handler");
  await fromPortal(stage, "withdrawals", { kind: "withdrawal", claimNo });
  stage.say(`The customer withdraws ${claimNo}: ${JSON.stringify((await claim.result()).result)}`);
  await mailTo(stage, "customer");
  stage.say(`\nThe bank has made ${stage.standIns.payments.size} payment in all.`);
}
