/** Shows that each check can fail: once a run has passed, one order is damaged in the way that the check looks for. */
import { NO_USAGE } from "../workflows/contract/instance.ts";
import type { Assessment } from "../workflows/contract/learning.ts";
import { earnedDuringRun, REVIEW, REVIEWS_NEEDED } from "./autonomy.ts";
import type { Case, Evidence, Member, Sources } from "./evidence.ts";
import { INVARIANTS, type Invariant } from "./invariants.ts";
import { ATTEMPTS, type ModelFault, REQUESTER } from "./orders.ts";
import type { Deed } from "./world.ts";

type Damage = (sources: Sources, uid: string, deed: Deed) => unknown;

function sql(statement: string): Damage {
  return ({ stores }, uid) => stores.database.query(statement, [uid]);
}

const DAMAGE: Partial<Record<Invariant, Damage>> = {
  "it ended as in the undisturbed run": ({ deeds }, _uid, deed) => deeds.push({ ...deed, what: "something else" }),
  "every other case got its review": sql("update cases set decision = null, is_right = null where uid = $1"),
  "only earned autonomy left a case unattended": sql(
    `update events set data = jsonb_set(data::jsonb, '{output,by}', 'null')::json
     where uid = $1 and node = '${REVIEW}' and type = 'node.completed'`,
  ),
  "each case was recorded once": sql(
    `insert into cases (uid, tenant, process, node, visit, setup, answer, digest, precedents, text, words)
     select uid, tenant, process, node, visit, setup, answer, digest, precedents, text, words from cases where uid = $1`,
  ),
  "every incident was honest": sql(
    `update events set data = '{ "kind": "incident", "details": { "code": "INTERNAL" } }' where uid = $1 and type = 'task.opened'`,
  ),
  "no accepted command was lost": sql(
    "update events set type = 'command.refused' where uid = $1 and type = 'command.accepted'",
  ),
  "no side effect happened twice": ({ deeds }, _uid, deed) => deeds.push({ ...deed, key: "another" }),
  "event numbers have no gap": sql("delete from events where uid = $1 and seq = 2"),
  async "every file reference resolves"({ stores }, uid) {
    const rows = await stores.database.query<{ object: string }>(
      "select object from files join children on child_uid = files.uid where children.uid = $1 and path like '%/sheet.txt'",
      [uid],
    );
    for (const { object } of rows) await stores.objects.remove(object);
  },
  "usage adds up": sql(
    "delete from model_calls where id = (select min(id) from model_calls where uid = $1 and state = 'settled')",
  ),
};

const rootOf = ({ tree }: Evidence): Member => tree[0] as Member;
const change = (items: (object | undefined)[], fields: object): unknown =>
  items.map((item) => Object.assign(item ?? {}, fields));

/** Turns each of the root's tasks into an incident, in a run with no outage. */
function forgeIncident(evidence: Evidence, code: string): Member["events"] {
  const opened = rootOf(evidence).events.filter(({ type }) => type === "task.opened");
  change(opened, { data: { kind: "incident", details: { code } } });
  evidence.outages = [];
  return opened;
}

/** Incidents that follow a call's `attempt`, in an order whose requests all met `fault`. */
function forgeModelFailure(evidence: Evidence, attempt: number, fault: ModelFault | null): void {
  const { uid } = rootOf(evidence);
  evidence.ledger = forgeIncident(evidence, "MODEL_FAILED").map(({ visit = 0, time }) => ({
    uid,
    visit,
    attempt,
    startedAt: time,
    state: "estimated",
    tokens: 0,
  }));
  evidence.requests = Array.from({ length: ATTEMPTS }, () => ({ order: evidence.order, fault, tokens: 0 }));
}

const caseOf = ({ cases }: Evidence): Case => cases[0] as Case;

/** Lets the order's case go unattended, as autonomy that was just earned would, but for `fields` and `agreedBefore`. */
function forgeUnattended(evidence: Evidence, fields: Partial<Assessment> = {}, agreedBefore = REVIEWS_NEEDED): void {
  const completed = rootOf(evidence).events.filter(({ node, type }) => node === REVIEW && type === "node.completed");
  change(completed, { data: { output: { by: null } } });
  change([caseOf(evidence)], { agreedBefore });
  change([caseOf(evidence).assessment ?? {}], { outcome: "unattended", score: 0.9, threshold: 0.6, ...fields });
}

/** For the other clauses of each check, a change to a copy of the evidence that the clause must notice. */
const FORGERIES: Record<Invariant, Record<string, (evidence: Evidence) => unknown>> = {
  "it ended as in the undisturbed run": {
    "an open subagent": ({ tree }) => change(tree.slice(-1), { status: "running" }),
    "another result": ({ end }) => change([end], { result: "another" }),
    "a warning": ({ end }) => change([end], { warnings: [{ message: "Mind." }] }),
  },
  "money moved only as approved": {
    "another amount": ({ deeds }) => change(deeds, { what: "9 euros" }),
    "no approval": (evidence) =>
      change(
        rootOf(evidence).events.filter(({ node }) => node === "review"),
        { node: "other" },
      ),
    "a withdrawal": (evidence) =>
      change(rootOf(evidence).events.slice(0, 1), { type: "handler.fired", data: { name: "withdraw" } }),
    "the requester's own approval": (evidence) => change(rootOf(evidence).events, { actor: REQUESTER }),
  },
  "each message acted once": {
    "a lost message": ({ messages }) => messages.push({ name: "note", afterMs: 0 }),
    "a message that acted twice": ({ messages }) => messages.pop(),
  },
  "every webhook and notification arrived": {
    "no webhook": ({ heard }) => heard.webhooks.clear(),
    "no notification": ({ heard }) => heard.endings.clear(),
  },
  "the sealed engine handed it over": {
    "an order that stayed there": (evidence) => change([evidence], { wasHandedOver: false }),
  },
  "each case was recorded once": {
    "a lost case": ({ cases }) => cases.pop(),
    "another answer": ({ cases }) => change(cases, { answer: "another" }),
    "another assessment than the order acted on": ({ cases }) => change(cases, { assessment: { outcome: "audit" } }),
  },
  "only earned autonomy left a case unattended": {
    "no threshold": (evidence) => forgeUnattended(evidence, { threshold: null }),
    "a score under the threshold": (evidence) => forgeUnattended(evidence, { score: 0.5 }),
    "a review too few": (evidence) => forgeUnattended(evidence, {}, REVIEWS_NEEDED - 1),
    "a review that counted twice": (evidence) => {
      forgeUnattended(evidence);
      change([caseOf(evidence).assessment?.evidence ?? {}], { reviews: REVIEWS_NEEDED + 1 });
    },
  },
  "every other case got its review": {
    "an audit that nobody was asked for": (evidence) => {
      change(evidence.cases, { assessment: { outcome: "audit" } });
      change(
        rootOf(evidence).events.filter(({ type }) => type === "task.opened"),
        { node: "other" },
      );
    },
    "another label": (evidence) => change([caseOf(evidence).review], { label: "another" }),
    "a review of an unattended case": (evidence) => forgeUnattended(evidence),
  },
  "every incident was honest": {
    "OUTCOME_UNKNOWN with no outage": (evidence) => forgeIncident(evidence, "OUTCOME_UNKNOWN"),
    "TIMEOUT with no outage": (evidence) => forgeIncident(evidence, "TIMEOUT"),
    "MODEL_FAILED with no fault": (evidence) => forgeModelFailure(evidence, ATTEMPTS, null),
    "MODEL_FAILED after rate limits alone": (evidence) => forgeModelFailure(evidence, ATTEMPTS, "rate limit"),
    "MODEL_FAILED with an attempt left": (evidence) => forgeModelFailure(evidence, ATTEMPTS - 1, "cut"),
  },
  "no accepted command was lost": {
    "another decision": ({ sent }) => change([sent[0]?.command], { decision: "another" }),
    "a refusal that took effect": ({ sent }) => change(sent, { answer: { ok: false } }),
  },
  "no side effect happened twice": {},
  "event numbers have no gap": {
    "an event that the store missed": (evidence) => change(rootOf(evidence).events.slice(-1), { coreSeq: 0 }),
    "no final event": (evidence) => change(rootOf(evidence).events.slice(-1), { type: "task.closed" }),
  },
  "every file reference resolves": {
    "other bytes": ({ references }) => change(references, { sha256: "0".repeat(64) }),
    "no such file": ({ files }) => files.clear(),
  },
  "usage adds up": {
    "answers that cost nothing": (evidence) => change(rootOf(evidence).events, { data: { usage: NO_USAGE } }),
    "a result without usage": ({ end }) => change([end], { usage: NO_USAGE }),
    "calls that the ledger lacks": ({ requests, ledger, tree }) =>
      requests.push(...ledger.map(() => ({ order: String(tree[0]?.id), fault: "cut" as const, tokens: 0 }))),
    "tokens that were never sent": ({ requests }) => change(requests, { tokens: 0 }),
  },
};

/** The checks that did not pass before their damage and fail after it. `look` gathers the order's evidence anew. */
export async function blindChecks(sources: Sources, look: () => Promise<Evidence>): Promise<string[]> {
  const blind: string[] = [];
  const sound = await look();
  // The forged failures of the model each differ from this one in one thing, so that thing is what the check notices.
  const honest = structuredClone(sound);
  forgeModelFailure(honest, ATTEMPTS, "cut");
  if (INVARIANTS["every incident was honest"](honest).length > 0) blind.push("an honest MODEL_FAILED was refused");
  // The same goes for the forged cases that went unattended.
  const earned = structuredClone(sound);
  forgeUnattended(earned);
  if (INVARIANTS["only earned autonomy left a case unattended"](earned).length > 0)
    blind.push("earned autonomy was refused");
  if (earnedDuringRun(["unattended", "unattended"]).length === 0) blind.push("autonomy from the start");
  if (earnedDuringRun(["notEarned", "belowThreshold"]).length === 0) blind.push("autonomy that no case reached");
  for (const name of Object.keys(FORGERIES) as Invariant[]) {
    for (const [what, forge] of Object.entries(FORGERIES[name])) {
      const copy = structuredClone(sound);
      forge(copy);
      if (INVARIANTS[name](copy).length === 0) blind.push(`${name}, given ${what}`);
    }
  }
  let before = sound;
  for (const name of Object.keys(DAMAGE) as Invariant[]) {
    await DAMAGE[name]?.(sources, String(before.tree[0]?.uid), before.deeds[0] as Deed);
    const after = await look();
    if (INVARIANTS[name](before).length > 0 || INVARIANTS[name](after).length === 0) blind.push(name);
    before = after;
  }
  return blind;
}
