/** What a run has been through, and what it has found. */
import type { CaseOutcome } from "../workflows/contract/learning.ts";
import type { Evidence } from "./evidence.ts";
import { INVARIANTS, type Invariant, incidentsOf } from "./invariants.ts";
import type { Outage } from "./kills.ts";
import { REQUESTER } from "./orders.ts";

const SHOWN_FINDINGS = 10;

export class Report {
  /** What became of each case. */
  readonly outcomes: CaseOutcome[] = [];
  readonly #counts = new Map<string, number>();
  readonly #findings = new Map(Object.keys(INVARIANTS).map((name): [string, string[]] => [name, []]));

  get hasPassed(): boolean {
    return [...this.#findings.values()].every((found) => found.length === 0);
  }

  note(check: string, found: readonly string[]): void {
    this.#findings.set(check, [...(this.#findings.get(check) ?? []), ...found]);
  }

  countKills(outages: readonly Outage[]): void {
    for (const { victim } of outages) this.#count(`kill -9: ${victim}`);
  }

  judge(evidence: Evidence): void {
    const { order, tree, sent, requests, deeds, references, files } = evidence;
    for (const name of Object.keys(INVARIANTS) as Invariant[])
      this.note(
        name,
        INVARIANTS[name](evidence).map((found) => `${order}: ${found}`),
      );
    const events = tree.flatMap((member) => member.events);
    this.#count("instances, with subagents", tree.length);
    this.#count("events", events.length);
    this.#count("send-backs", events.filter(({ type }) => type === "routed.back").length);
    this.#count("messages through a trigger", evidence.messages.length);
    this.#count("orders handed over from the sealed engine", Number(evidence.wasHandedOver ?? 0));
    this.#count(
      "approvals refused to the requester",
      events.filter(({ type, actor }) => type === "command.refused" && actor === REQUESTER).length,
    );
    this.#count("commands", sent.length);
    this.#count("files", files.size);
    this.#count("file references", references.length);
    for (const outcome of evidence.cases.flatMap(({ assessment }) => assessment?.outcome ?? [])) {
      this.outcomes.push(outcome);
      this.#count(`cases: ${outcome}`);
    }
    for (const { isUndo } of deeds) this.#count(isUndo ? "side effects undone" : "side effects");
    for (const { fault } of requests) this.#count(`model requests: ${fault ?? "answered"}`);
    for (const { code } of tree.flatMap(incidentsOf)) this.#count(`incidents: ${code}`);
  }

  lines(): string[] {
    const counts = [...this.#counts].sort(([a], [b]) => a.localeCompare(b));
    return [
      ...counts.map(([name, count]) => `${String(count).padStart(8)}  ${name}`),
      ...[...this.#findings].flatMap(([check, found]) => [
        found.length === 0 ? `      ok  ${check}` : `  FAILED  ${check} (${found.length})`,
        ...found.slice(0, SHOWN_FINDINGS).map((one) => `            ${one}`),
      ]),
    ];
  }

  #count(name: string, more: number = 1): void {
    this.#counts.set(name, (this.#counts.get(name) ?? 0) + more);
  }
}
