/** Copies what a simulation stores into PostgreSQL and the object store, and puts the same questions to both. */
import { expect, vi } from "vitest";
import { liveLessons } from "../../activities/knowledge/archive.ts";
import { archiveOf, endedVisits } from "../../activities/records/archive.ts";
import { callsIn, findLeftCall, standingWrites } from "../../activities/records/calls.ts";
import { claimStart } from "../../activities/records/children.ts";
import { visitsBefore } from "../../activities/records/past-visits.ts";
import { syncBatch } from "../../activities/records/sync.ts";
import { InstanceTree } from "../../client/testing/simulator/instance-tree.ts";
import { failureOf } from "../../workflows/contract/errors.ts";
import { fingerprint } from "../../workflows/contract/hash.ts";
import { ENGINE } from "../../workflows/contract/temporal.ts";
import { packRecords } from "../../workflows/engine/core/storage.ts";

const copy = (value) => JSON.parse(JSON.stringify(value ?? null));

export class BothStores {
  /** The ports that have given an answer with something in it. */
  answered = new Set();
  /** The hash of each instance's latest batch. */
  #heads = new Map();
  /** Those under which writes have been left standing. */
  #labels = [];
  #comparisons = 0;

  /** Make it before the simulation starts, and `stop` it after. */
  constructor(stores, batchSize) {
    Object.assign(this, { stores, batchSize, noted: vi.spyOn(InstanceTree.prototype, "note") });
  }

  stop() {
    this.noted.mockRestore();
  }

  async compare() {
    this.tree ??= this.noted.mock.contexts[0];
    await this.#sync();
    this.#comparisons++;
    for (const member of this.tree.members.values()) {
      const all = questionsFor(member, this.#labels);
      // A long instance has thousands. Each comparison takes another share of them, with the first of each kind.
      const [stride, turn] = [2 * Math.floor(all.length / 1000) + 1, this.#comparisons];
      const isFirst = ([port], at) => all.findIndex(([other]) => other === port) === at;
      const questions = all.filter((question, at) => (at + turn) % stride === 0 || isFirst(question, at));
      const [inMemory, inSql] = [memoryPorts(this.tree, member), sqlPorts(this.stores, member.state.identity)];
      // A few at a time: thousands would wait longer for a connection than the pool allows.
      const answersOf = async (ports) => {
        const answers = [];
        for (let from = 0; from < questions.length; from += 50) {
          const asked = questions.slice(from, from + 50).map(async ([port, ...args]) => ports[port](...args));
          answers.push(...(await Promise.all(asked.map((one) => one.then(copy, (error) => failureOf(error).code)))));
        }
        return answers;
      };
      const [expected, found] = [await answersOf(inMemory), await answersOf(inSql)];
      for (const [at, [port, ...args]] of questions.entries()) {
        expect(found[at], `${member.id}: ${port} of ${JSON.stringify(args)}`).toEqual(expected[at]);
        const items = found[at]?.calls ?? found[at];
        if (typeof items === "object" && Object.keys(items ?? {}).length > 0) this.answered.add(port);
      }
    }
  }

  /** In the order in which the simulator stored them, across the whole tree. */
  async #sync() {
    const batches = [];
    for (const [member, record] of this.noted.mock.calls.splice(0)) {
      for (const given of [record.left, record.failed]) if (given) this.#labels.push(given.label);
      const last = batches.at(-1);
      if (last?.member === member && last.records.length < this.batchSize) last.records.push(record);
      else batches.push({ member, records: [record] });
    }
    for (const { member, records } of batches) {
      const { identity, process, startedBy, startedAt, ancestry } = member.state;
      const previous = this.#heads.get(member) ?? null;
      if (ancestry && !previous) await claimStart(this.stores, identity, ancestry.ancestors.at(-1).id);
      const header = { process, startedBy, startedAt, ancestors: ancestry?.ancestors.map(({ uid }) => uid) };
      const send = (some) =>
        syncBatch(
          this.stores,
          { ...identity, engine: ENGINE },
          copy({ header, previous, journal: packRecords(some) }),
          "run",
        );
      const receipt = await send(records);
      expect(receipt.diverged).toBe(false);
      // A replay may give a repeat other times. That is no reset.
      const later = records.map((record) => ({
        ...record,
        event: { ...record.event, time: "2040-01-01T00:00:00.000Z" },
      }));
      if (!previous) expect(await send(later)).toEqual(receipt);
      this.#heads.set(member, receipt.hash);
    }
  }
}

function portsOf(archive, pastOf, others) {
  const ofArchive = ["visit", "nextVisit", "earlierVisits", "snapshotLink", "eventLink"];
  const ofPast = ["entered", "completed", "sinceLatestLive"];
  return {
    ...Object.fromEntries(ofArchive.map((port) => [port, (...args) => archive[port](...args)])),
    ...Object.fromEntries(ofPast.map((port) => [port, (before, ...args) => pastOf(before)[port](...args)])),
    ...others,
  };
}

function memoryPorts(tree, member) {
  const { records } = member;
  return portsOf(records, (before) => records.visitsBefore(before), {
    ended: (before) => records.endedBefore(before),
    calls: (spans, sparing) => tree.perform(member, { type: "calls", request: { scope: { spans, sparing } } }),
    standing: (all) => tree.perform(member, { type: "standing", request: { all } }),
    leftCall: async (request) => (await tree.perform(member, { type: "leftCall", request }))?.key.split(":"),
    lessons: () => records.liveLessons(),
  });
}

function sqlPorts(stores, identity) {
  return portsOf(archiveOf(stores, identity), (before) => visitsBefore(stores.database, identity, before), {
    ended: (before) => endedVisits(stores, identity, before),
    calls: (spans, spared = []) => callsIn(stores.database, identity, { spans }, { spared, isForEngine1: false }),
    standing: (all) => standingWrites(stores.database, identity, { all }),
    leftCall: async (request) => (await findLeftCall(stores.database, identity, request))?.call.key.split(":"),
    lessons: () => liveLessons(stores, identity),
  });
}

/** Each is a port's name and its arguments. They also ask for what is not there. */
function questionsFor({ events, definition }, leftAs) {
  const last = Math.max(...events.map(({ visit = 0 }) => visit));
  const visits = Array.from({ length: last + 2 }, (_, visit) => visit);
  const someVisits = [Math.ceil(last / 2), last, last + 1];
  const labels = events.flatMap(({ type, data }) => (type === "node.started" ? data.branch : []));
  const branches = [...new Set(labels)].map((label) => (label === "main" ? "" : label));
  const nodes = Object.keys(definition.nodes);
  const wanted = nodes.map((node) => ({ node, leastVisit: 0, leastVisits: 0 }));
  return [
    ["lessons"],
    ["standing", true],
    ["standing", false],
    ...events.flatMap(({ type, data }) =>
      type === "tool.completed" && leftAs.length > 0
        ? [["leftCall", { labels: leftAs, tool: data.tool, digest: fingerprint(data.args) }]]
        : [],
    ),
    ...events.flatMap(({ seq }) => [
      ["snapshotLink", seq],
      ["eventLink", seq],
    ]),
    ...visits.flatMap((visit) => [
      ["visit", visit],
      ["sinceLatestLive", visit, wanted, visit],
      ["sinceLatestLive", last + 1, wanted, visit],
      ...branches.flatMap((branch) => [
        ["nextVisit", branch, visit],
        ["earlierVisits", branch, visit, 3],
        ["calls", [{ branch, from: visit }]],
      ]),
      ["calls", [{ branch: "", from: 0 }], [visit, visit + 1]],
      [
        "calls",
        [
          { branch: "", from: 1, to: visit },
          { branch: branches.at(-1), from: last },
        ],
      ],
    ]),
    ...someVisits.flatMap((visit) => [
      ["ended", visit],
      ...nodes.flatMap((node) => [
        ["entered", visit, node, 2],
        ["completed", visit, node, 2],
      ]),
    ]),
  ];
}
