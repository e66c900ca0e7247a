/** The topics example over generated tickets, on the pure core. The model and the dispatcher are scripted. */
import { readFileSync } from "node:fs";
import { MemoryKnowledge } from "../client/testing/simulator/memory-knowledge.ts";
import { definitionFrom, simulate } from "../client/testing/simulator/simulate.ts";
import { scriptedModel } from "../examples/topics/scripted-model.ts";
import { INJECTED_FROM } from "../workflows/contract/knowledge.ts";
import type { Row } from "./measure.ts";
import { seeded, zipf } from "./random.ts";

const TICKETS = 500;
const WINDOW = 100;

/** The commonest first, each with the team that really has it. The model's own guess is right for half of them. */
const TEAMS = Object.entries({
  refunds: "billing",
  "gift cards": "billing",
  delivery: "shipping",
  returns: "shipping",
  passwords: "accounts",
  newsletters: "accounts",
  "app crashes": "technical",
  "customs charges": "shipping",
  invoices: "billing",
  "payment page errors": "technical",
  "lost parcels": "shipping",
  "email address": "accounts",
  "slow pages": "technical",
  vouchers: "billing",
  "closing an account": "accounts",
  "damaged goods": "shipping",
  prices: "billing",
  "data requests": "accounts",
  "broken links": "technical",
  "sign-in outages": "technical",
});
/** The worst case: by then the commonest topic's entry stands at 1.00. */
const CHANGE = { from: TICKETS / 2 + 1, topic: "refunds", was: "billing", team: "accounts" };

interface Ticket {
  modelCalls: number;
  corrections: number;
  isChanged: boolean;
  /** It reached the wrong team, and nobody saw it. */
  isMisrouted: boolean;
  /** Whether the changed rule's old value could be injected when the ticket came. */
  metStale: boolean;
}

async function routeTickets(learns: boolean): Promise<Ticket[]> {
  const file = new URL("../examples/topics/processes/topics.yaml", import.meta.url);
  const definition = definitionFrom(readFileSync(file, "utf8"));
  const pick = zipf(TEAMS.length, seeded(1));
  const shared = new MemoryKnowledge();
  const tickets: Ticket[] = [];
  for (let number = 1; number <= TICKETS; number++) {
    const [topic, usual] = TEAMS[pick()] as [string, string];
    const isChanged = number >= CHANGE.from && topic === CHANGE.topic;
    const team = isChanged ? CHANGE.team : usual;
    const knowledge = learns ? shared : new MemoryKnowledge();
    const metStale = knowledge.entries.some(
      ({ key, value, confidence }) =>
        key === `team:${CHANGE.topic}` && value === CHANGE.was && confidence >= INJECTED_FROM,
    );
    const run = await simulate(definition, {
      input: { number, topic, text: "Please help me with this." },
      people: { dana: { roles: ["dispatcher"] } },
      knowledge,
      model: ({ prompt }) => scriptedModel({ prompt, messages: [], body: {} }),
    });
    const isRight = run.context().PROCESS.vars.team === team;
    const isChecked = run.status().status === "interrupted";
    if (isChecked) await run.decide("check", isRight ? "agree" : "correct", "dana", isRight ? {} : { data: { team } });
    if (run.status().status !== "completed") throw new Error(`Ticket ${number} did not complete.`);
    const corrections = Number(isChecked && !isRight);
    const isMisrouted = !isChecked && !isRight;
    tickets.push({ modelCalls: run.trace.modelCalls.length, corrections, isChanged, isMisrouted, metStale });
  }
  return tickets;
}

export async function knowledgeTickets(): Promise<Row[]> {
  const [learning, forgetful] = [await routeTickets(true), await routeTickets(false)];
  const sum = (tickets: Ticket[], field: keyof Ticket): number =>
    tickets.reduce((total, ticket) => total + Number(ticket[field]), 0);
  const fall = (what: string, field: keyof Ticket): Row => {
    const perTicket = (tickets: Ticket[]): number => sum(tickets, field) / WINDOW;
    const [first, last] = [perTicket(learning.slice(0, WINDOW)), perTicket(learning.slice(-WINDOW))];
    return {
      what: `${what} per ticket, in the last ${WINDOW} of ${TICKETS} (scripted)`,
      measured: last.toFixed(2),
      baseline: `${first.toFixed(2)} in the first ${WINDOW}; ${perTicket(forgetful.slice(-WINDOW)).toFixed(2)} without knowledge`,
      ratio: last / first,
      goal: [0, 0.5],
    };
  };

  const changed = learning.filter(({ isChanged }) => isChanged);
  const stale = changed.filter(({ metStale }) => metStale);
  const later = changed.slice(stale.length);
  const unaided = forgetful.filter(({ isChanged }) => isChanged).slice(stale.length);
  const wrong = (tickets: Ticket[]): number => sum(tickets, "corrections") + sum(tickets, "isMisrouted");
  return [
    fall("model calls", "modelCalls"),
    fall("corrections", "corrections"),
    {
      what: "corrections after a rule changes, until its stale entry is no longer injected (scripted)",
      measured: `${sum(stale, "corrections")}; meanwhile ${sum(stale, "isMisrouted")} unchecked tickets were misrouted`,
      baseline: `${changed.length} tickets came under the new rule`,
      ratio: sum(stale, "corrections"),
      goal: [1, 2],
    },
    {
      what: "wrong first routings under the new rule, once the successor has taken over (scripted)",
      measured: `${wrong(later)} of ${later.length}`,
      baseline: `${wrong(unaided)} of ${unaided.length} without knowledge`,
      ratio: wrong(later) / wrong(unaided),
      goal: [0, 0],
    },
  ];
}
