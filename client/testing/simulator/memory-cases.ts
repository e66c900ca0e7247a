import type {
  CaseStore,
  FoundCase,
  Labelled,
  NewCase,
  NodeState,
  Reviewed,
} from "../../../activities/logic/learning/cases.ts";
import { MemoryCollection } from "./memory-collection.ts";

type Case = NewCase & FoundCase & { weight: number; startedBy?: string | null; isRight?: boolean };
type Node = Omit<NodeState, "revision"> & {
  cases: Case[];
  reviewed: MemoryCollection<Labelled>;
  audits: Map<string, Case>;
};

/** What the database would hold of cases. It knows no tasks and no clock, so no audit is ever withdrawn or overdue. */
export class MemoryCases implements CaseStore {
  readonly #nodes = new Map<string, Node>();
  readonly #all: Case[] = [];

  reviewed: CaseStore["reviewed"] = (of) => this.#nodeOf(of).reviewed;

  stateOf: CaseStore["stateOf"] = async (of) => {
    const { reviewed, isStopped, driftAfter, evidenceAfter } = this.#nodeOf(of);
    return { revision: reviewed.revision, isStopped, driftAfter, evidenceAfter };
  };

  add: CaseStore["add"] = async (of, given) => {
    const one = { ...given, number: this.#all.length + 1, reviewVisit: null, assessment: null, weight: 1 };
    this.#all.push(one);
    this.#nodeOf(of).cases.push(one);
  };

  find: CaseStore["find"] = async (of, { uid, visit, digest }) =>
    this.#nodeOf(of).cases.findLast((one) => one.uid === uid && one.visit <= visit && one.digest === digest);

  assess: CaseStore["assess"] = async (number, assessment, how) => {
    const one = Object.assign(this.#all[number - 1] as Case, { assessment, ...how });
    const node = [...this.#nodes.values()].find(({ cases }) => cases.lastIndexOf(one) >= 0);
    if (["audit", "auditOwed"].includes(assessment.outcome)) node?.audits.set(how.startedBy ?? "", one);
    return assessment;
  };

  review: CaseStore["review"] = async (of, number, { label, isRight }) => {
    const { uid, text, words, group, embedded } = Object.assign(this.#all[number - 1] as Case, { isRight });
    this.#nodeOf(of).reviewed.put(number, { item: { uid, text, label }, words, group, embedded });
  };

  observations: CaseStore["observations"] = async (of, { setup, after, latest }) =>
    this.#nodeOf(of)
      .cases.slice(-latest)
      .filter(
        (one) =>
          one.isRight !== undefined &&
          one.number > after &&
          one.weight > 0 &&
          one.score !== null &&
          one.setup === setup,
      )
      .map(({ number, score, weight, isRight }) => ({ case: number, score: score ?? 0, weight, isWrong: !isRight }));

  owesAudit: CaseStore["owesAudit"] = async (of, startedBy, text) => {
    const latest = this.#nodeOf(of).audits.get(startedBy ?? "");
    return latest?.isRight === undefined && latest?.text === text;
  };

  noteDrift: CaseStore["noteDrift"] = async (of, driftAfter) => {
    Object.assign(this.#nodeOf(of), { driftAfter, evidenceAfter: this.#all.length });
  };

  /** Nothing is erased here. */
  noteShown: CaseStore["noteShown"] = async () => undefined;

  #nodeOf({ process, node }: Reviewed): Node {
    const key = `${process}/${node}`;
    const known = this.#nodes.get(key);
    if (known) return known;
    const state = { isStopped: false, driftAfter: 0, evidenceAfter: 0 };
    const made: Node = { ...state, cases: [], reviewed: new MemoryCollection(key), audits: new Map() };
    this.#nodes.set(key, made);
    return made;
  }
}
