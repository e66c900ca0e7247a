/** What must hold for each order after a run. Each check gives what it finds wrong. */
import { isFinalEvent } from "../workflows/contract/events.ts";
import { addUsage, isClosed, NO_USAGE, type Usage } from "../workflows/contract/instance.ts";
import type { JsonObject } from "../workflows/contract/json.ts";
import { autonomyWasEarned, casesGotTheirReviews, casesWereRecordedOnce } from "./autonomy.ts";
import type { Victim } from "./cluster.ts";
import { differs, shown } from "./differs.ts";
import type { Evidence, Member } from "./evidence.ts";
import { ATTEMPTS } from "./orders.ts";
import { everybodyWasTold, messagesActedOnce, moneyMovedAsApproved, olderOrdersCrossed } from "./promises.ts";
import { standing } from "./world.ts";

export const INVARIANTS = {
  "it ended as in the undisturbed run": endedAsUndisturbed,
  "money moved only as approved": moneyMovedAsApproved,
  "each message acted once": messagesActedOnce,
  "every webhook and notification arrived": everybodyWasTold,
  "the sealed engine handed it over": olderOrdersCrossed,
  "each case was recorded once": casesWereRecordedOnce,
  "only earned autonomy left a case unattended": autonomyWasEarned,
  "every other case got its review": casesGotTheirReviews,
  "every incident was honest": incidentsWereHonest,
  "no accepted command was lost": commandsWereKept,
  "no side effect happened twice": nothingHappenedTwice,
  "event numbers have no gap": eventsHaveNoGap,
  "every file reference resolves": filesResolve,
  "usage adds up": usageAddsUp,
} satisfies Record<string, (evidence: Evidence) => string[]>;
export type Invariant = keyof typeof INVARIANTS;

function endedAsUndisturbed({ end, expected, tree, deeds }: Evidence): string[] {
  const open = tree.filter(({ status }) => !isClosed(status));
  if (!end || open.length > 0)
    return [
      `still open: ${open.map(({ id, events }) => `${id} after ${events.at(-1)?.type}`).join(", ") || "its start"}`,
    ];
  // To say that a compensation was done after all, an admin skips it, and that leaves a warning.
  const warnings =
    "result" in end ? end.warnings.filter(({ message }) => !/ops skipped the compensation/.test(message)) : [];
  return [
    ...differs("its outcome", "result" in end ? { result: end.result } : { code: end.code }, expected.outcome),
    ...differs("its warnings", warnings, []),
    ...differs("the side effects that stand", standing(deeds), expected.effects),
  ];
}

/** Either kill makes Temporal miss the heartbeats of a call. */
const LOSES_CALLS: Victim[] = ["model and tool worker", "Temporal"];
/** A call that a dead worker's last poll took is noticed only this much later. */
const NOTICE_MS = 50_000;

export function incidentsOf({ events }: Member): { code: string; event: Member["events"][number] }[] {
  return events
    .filter(({ type, data }) => type === "task.opened" && data.kind !== "human")
    .map((event) => ({ event, code: String((event.data.details as JsonObject).code) }));
}

/** An incident is honest if its code names a fault that did strike, and that no retry of the engine's own could cure. */
function incidentsWereHonest({ tree, outages, requests, ledger }: Evidence): string[] {
  // A rate limit is waited out inside an attempt, and uses up none.
  const failedRequests = requests.filter(({ fault }) => fault === "stall" || fault === "cut").length;
  return tree.flatMap((member) =>
    incidentsOf(member).flatMap(({ code, event }) => {
      const began = member.events.find(({ visit }) => visit === event.visit)?.time ?? event.time;
      const wasLost = outages.some(
        ({ victim, from, until = Number.POSITIVE_INFINITY }) =>
          LOSES_CALLS.includes(victim) && from <= event.time.getTime() && until + NOTICE_MS >= began.getTime(),
      );
      const causes: Record<string, boolean> = {
        OUTCOME_UNKNOWN: wasLost,
        TIMEOUT: wasLost,
        // A kill may have taken the earlier attempts, but the last one was the provider's to fail.
        MODEL_FAILED: wasLastAttempt(ledger, member, event) && failedRequests >= (wasLost ? 1 : ATTEMPTS),
      };
      return causes[code]
        ? []
        : `nothing explains ${member.id}'s incident at ${event.node}: ${shown(event.data.details)}`;
    }),
  );
}

/** Whether the visit's latest model call before the incident was the last of its attempts, and gave no answer. */
function wasLastAttempt(ledger: Evidence["ledger"], { uid }: Member, incident: Member["events"][number]): boolean {
  const latest = ledger.findLast(
    (call) => call.uid === uid && call.visit === incident.visit && call.startedAt <= incident.time,
  );
  return latest?.attempt === ATTEMPTS && latest.state !== "settled";
}

function commandsWereKept({ sent, tree }: Evidence): string[] {
  return sent.flatMap(({ owner, command, answer }) => {
    const events = tree.find(({ id }) => id === owner)?.events ?? [];
    const accepted = events.filter(
      ({ type, data }) => type === "command.accepted" && data.commandId === command.commandId,
    );
    const closed = events.filter(({ type, data }) => type === "task.closed" && data.task === command.task);
    const found = { accepted: accepted.length, decisions: closed.flatMap(({ data }) => data.decision ?? []) };
    const wanted =
      answer === "signalled" || answer.ok
        ? { accepted: 1, decisions: [command.decision] }
        : { accepted: 0, decisions: [] };
    return differs(`${command.commandId}, which was answered ${shown(answer)}`, found, wanted);
  });
}

function nothingHappenedTwice({ deeds }: Evidence): string[] {
  const names = deeds.map(({ tool, what, isUndo }) => `${isUndo ? "undoing " : ""}${tool} ${what}`);
  return names.filter((name, at) => names.indexOf(name) < at).map((name) => `${name} happened again`);
}

/** `coreSeq` is the workflow's own count, so it shows an event that the store has missed or taken twice. */
function eventsHaveNoGap({ tree }: Evidence): string[] {
  return tree.flatMap(({ id, events, eventCount, status }) => {
    const wrong = events.findIndex(({ seq, coreSeq }, at) => seq !== at + 1 || coreSeq !== at + 1);
    const finals = events.filter(({ type }) => isFinalEvent(type)).map(({ seq }) => seq);
    return [
      ...(wrong < 0 ? [] : [`${id} lacks event ${wrong + 1}`]),
      ...differs(`the events of ${id}`, events.length, eventCount),
      ...differs(`the final event of ${id}`, finals, isClosed(status) ? [eventCount] : []),
    ];
  });
}

function filesResolve({ references, files }: Evidence): string[] {
  const unreadable = [...files].filter(([, hash]) => !/^[0-9a-f]{64}$/.test(hash));
  return [
    ...unreadable.map(([path, why]) => `${path}: ${why}`),
    ...references.flatMap(({ $file, sha256 }) => differs(`the hash of ${$file}`, files.get($file), sha256)),
  ];
}

function usageAddsUp({ tree, end, ledger, spent, requests }: Evidence): string[] {
  const sumOf = (member: Member): Usage =>
    [
      ...member.events
        .filter(({ type }) => type === "model.answered")
        .map(({ data }) => data.usage as unknown as Usage),
      ...tree.filter(({ parent }) => parent === member.uid).map(sumOf),
    ].reduce(addUsage, NO_USAGE);
  const tokensOf = (calls: { tokens: number }[]): number => calls.reduce((sum, { tokens }) => sum + tokens, 0);
  const inState = (...states: string[]): Evidence["ledger"] => ledger.filter(({ state }) => states.includes(state));
  const rising = (what: string, ...amounts: number[]): string[] =>
    amounts.every((amount, at) => amount >= (amounts[at - 1] ?? 0)) ? [] : [`${what} are ${amounts.join(", ")}`];

  const usage = tree[0]?.usage ?? NO_USAGE;
  const [charged, owed] = [inState("settled", "estimated"), inState("settled", "estimated", "reserved")];
  const answered = requests.filter(({ fault }) => fault === null);
  const billable = requests.filter(({ fault }) => fault !== "rate limit");
  return [
    ...tree.flatMap((member) => differs(`the usage of ${member.id}`, member.usage, sumOf(member))),
    ...(end && "usage" in end ? differs("the usage in its result", end.usage, usage) : []),
    ...differs("what its budget has spent", spent, { calls: charged.length, tokens: tokensOf(charged) }),
    ...rising(
      "the calls used, answered, billable and in the ledger",
      usage.calls,
      answered.length,
      billable.length,
      owed.length,
    ),
    ...rising("the tokens used and answered", usage.inputTokens + usage.outputTokens, tokensOf(answered)),
    ...rising("the tokens settled and answered", tokensOf(inState("settled")), tokensOf(answered)),
  ];
}
