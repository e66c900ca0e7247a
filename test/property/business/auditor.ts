/** Keeps books of its own on what people said and what the tools did, and holds them to what a business cares about. */
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { straightRun } from "./processes.ts";

const YES = ["approve", "remark"];

export class Auditor {
  /** The form as it was last submitted. */
  form = undefined;
  /** Every decision, vote, confirmation and message that was accepted, with the form as it then was. */
  said = [];
  /** Every write that the world has carried out. */
  writes = [];
  /** By node, those to whom its task has been handed. */
  handed = new Map();

  constructor(body, people, starter, tally) {
    Object.assign(this, { body, people, starter, tally });
  }

  note(node, actor, decision, more) {
    this.said.push({ node, actor, decision, form: this.form, ...more });
  }

  retract(task, actor) {
    const taken = this.said.findLast((one) => one.task === task && one.actor === actor);
    this.said = this.said.filter((one) => one !== taken);
  }

  /** Called by a tool, at the moment that it changes the world. */
  write(block, args) {
    const { writes } = straightRun(this.body, this.form);
    const expected = writes.get(block.id);
    assert.ok(expected, `${block.id} ran, and a straight run on ${JSON.stringify(this.form)} does not reach it`);
    assert.ok(
      expected.calls.some((call) => isDeepStrictEqual(call, args)),
      `${block.id} ran with ${JSON.stringify(args)}, and the form is ${JSON.stringify(this.form)}`,
    );
    for (const gate of expected.gates) this.checkGate(gate, `${block.id} ran`);
    const isSame = (other) => isDeepStrictEqual(other, args);
    const standing = this.writes.filter(
      (one) => one.tool === block.id && one.stands && !one.wasLost && isSame(one.args),
    );
    assert.ok(
      standing.length < expected.calls.filter(isSame).length ||
        this.said.some(({ node, earlier }) => node === block.id && earlier),
      `${block.id} ran again unasked while the same call stood`,
    );
    if (block.confirmed) {
      const confirms = ({ node, actor, args: shown }) =>
        node === block.id && actor !== this.starter && isDeepStrictEqual(shown, args);
      assert.ok(this.said.some(confirms), `${block.id} ran unconfirmed`);
    }
    this.tally.add(expected.gates.length > 0 ? "a write after an approval" : "a write");
    return this.writes.push({ tool: block.id, args, stands: true }) - 1;
  }

  compensate(number) {
    assert.ok(this.writes[number].stands, `a call of ${this.writes[number].tool} was compensated twice`);
    this.writes[number].stands = false;
    this.tally.add("a compensation");
  }

  mayDecide({ id, assignees, excludes }, actor) {
    if (actor === this.starter || actor === excludes) return false;
    const { roles } = this.people[actor];
    const isAssigned =
      assignees === "anyone" ||
      roles.includes(assignees.slice("role:".length)) ||
      (actor === "mgr" && !assignees.startsWith("role:"));
    return isAssigned || roles.includes("admin") || this.handed.get(id)?.includes(actor);
  }

  checkGate(gate, what) {
    const isCurrent = ({ form }) => gate.shows.every((field) => form[field] === this.form[field]);
    const said = this.said.filter((one) => one.node === gate.id && isCurrent(one));
    const why = `${what}, and at ${gate.id} on ${JSON.stringify(this.form)} there is only ${JSON.stringify(said)}`;
    if (gate.kind === "wait")
      return assert.ok(
        said.some(({ actor }) => actor === "bank"),
        why,
      );
    const yes = new Set(
      said
        .filter(({ actor, decision }) => YES.includes(decision) && this.mayDecide(gate, actor))
        .map(({ actor }) => actor),
    );
    const finance = Object.keys(this.people).filter(
      (id) => this.people[id].roles.includes("finance") && id !== this.starter && id !== gate.excludes,
    );
    const needed = gate.rule === "any" ? 1 : (gate.rule.quorum ?? finance.length);
    assert.ok(yes.size >= needed, why);
    if (needed > 1) this.tally.add("a write after a vote");
  }

  /** `reachedDone`: it went all the way. `isUndone`: it was withdrawn with `compensate`, so no write is wanted. */
  checkEnd({ status, warnings }, reachedDone, isUndone) {
    const { gates, writes } = this.form ? straightRun(this.body, this.form) : { gates: [], writes: new Map() };
    if (reachedDone) for (const gate of gates) this.checkGate(gate, "it completed");
    for (const tool of new Set([...writes.keys(), ...this.writes.map((one) => one.tool)])) {
      const standing = this.writes.filter((one) => one.tool === tool && one.stands).map(({ args }) => args);
      const { calls = [], isSure = false } =
        status.startsWith("completed") && !isUndone ? (writes.get(tool) ?? {}) : {};
      const surplus = [...standing];
      for (const call of calls) {
        const at = surplus.findIndex((args) => isDeepStrictEqual(args, call));
        assert.ok(
          at >= 0 || !isSure || !reachedDone,
          `it completed, and ${tool} ${JSON.stringify(call)} does not stand`,
        );
        if (at >= 0) surplus.splice(at, 1);
      }
      const named = warnings.reduce(
        (sum, { message }) => sum + Number(new RegExp(`^(\\d+) calls? of ${tool} `).exec(message)?.[1] ?? 0),
        0,
      );
      const isInDoubt = warnings.some(({ code }) => code === "OUTCOME_UNKNOWN" || code === "COMPENSATION_FAILED");
      assert.ok(
        surplus.length <= named || isInDoubt,
        `${JSON.stringify(surplus)} of ${tool} stand unaccounted for: ${JSON.stringify(warnings)}`,
      );
      assert.ok(named <= standing.length, `the ending names ${named} calls of ${tool}, and ${standing.length} stand`);
      if (named > 0) this.tally.add("a write was named in the ending");
    }
  }
}
