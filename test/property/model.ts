/** Reads an instance's events and fails at the first that the design does not allow. It imports nothing of the core. */
import assert from "node:assert/strict";
import { contextOf, cut, openSplit, runBeside, stepsWithin, winnersOf } from "./live-path.ts";

/** What a model or a tool answers. No two visits give the same, and the lengths differ. */
export function tokenOf({ node, visit }) {
  return `${node}@${visit}${"!".repeat(visit % 3)}`;
}

export class Model {
  steps = new Map();
  /** The step of every task that there has been, and the ids of the open ones. */
  tasks = new Map();
  open = new Set();
  commands = new Map();
  /** The finished write calls, in the order that they finished, and those compensated. */
  calls = [];
  compensated = [];
  visits = {};
  /** The send-backs under `redo`, which compensate all at once. */
  redone = [];
  sendBacks = 0;

  constructor(table, tally) {
    this.table = table;
    this.tally = tally;
    this.root = { label: "main", steps: [], next: Object.keys(table)[0] };
  }

  get live() {
    return stepsWithin(this.root.steps);
  }

  get threads() {
    return [this.root, ...this.live.flatMap((step) => (step.threads ? winnersOf(step) : []))];
  }

  see(event) {
    this[event.type]?.(event, this.steps.get(event.visit));
  }

  "node.started"({ node: id, visit, data }) {
    const thread = this.threads.findLast(({ label }) => label === data.branch);
    assert.ok(!this.ended, "a node started after the end");
    assert.equal(id, thread?.next, `branch ${data.branch} went to the wrong node`);
    const node = this.table[id];
    if (node.kind === "join") this.checkArrivals(openSplit(thread));
    const step = { visit, node, thread, done: false, repeats: thread.repeats };
    if (node.kind === "reader") step.input = this.contextAt(step).vars.last;
    Object.assign(thread, { next: undefined, repeats: undefined });
    thread.steps.push(step);
    this.steps.set(visit, step);
    this.visits[id] = (this.visits[id] ?? 0) + 1;
    if (node.place.length === 3) this.tally.add("three splits deep");
  }

  contextAt({ thread }) {
    return contextOf(thread);
  }

  checkArrivals(split) {
    const winners = winnersOf(split);
    assert.ok(
      winners.every(({ next }) => next === split.node.join),
      "a join fired before a branch had arrived",
    );
    assert.equal(winners.length, split.need, "a join fired with the wrong number of branches");
    this.tally.add(`wait ${this.table[split.node.join].wait}`);
  }

  "branch.cancelled"({ data }) {
    const thread = this.threads.findLast(({ label }) => label === data.branch);
    const { split } = thread;
    const arrived = winnersOf(split).filter((other) => other !== thread && other.next === split.node.join);
    assert.ok(arrived.length >= split.need, "a branch that was needed was cancelled");
    thread.lost = true;
    this.withdraw(stepsWithin(thread.steps, true), "a join");
    this.tally.add("a branch lost the race");
  }

  "node.reused"({ data }, step) {
    const earlier = this.steps.get(data.from);
    assert.ok(!step.repeats, "the target of a send-back was not run");
    assert.ok(
      step.node.kind === "reader" || earlier.wasReturned,
      "an agent that sees everything was reused under redo",
    );
    assert.equal(step.input, earlier.input, "an answer was reused for another input");
    step.answer = earlier.output;
    this.tally.add("reuse");
  }

  "node.kept"({ data }, step) {
    const earlier = this.steps.get(data.from);
    assert.ok(
      earlier.wasReturned && earlier.node === step.node && !step.repeats,
      "something was kept that had to be done again",
    );
    Object.assign(step, { answer: earlier.output, reply: earlier.reply, standing: earlier.standing, wasKept: true });
    earlier.wasReturned = false;
    if (earlier.reply) {
      assert.deepEqual(
        this.outputsBehind(step),
        earlier.saw,
        "a decision was kept although something before it changed",
      );
      for (const [task, asked] of this.tasks) if (asked === earlier) this.tasks.set(task, step);
    } else {
      assert.ok(!this.compensated.includes(step.standing), "a write was kept after it had been compensated");
      step.standing.owedTo = undefined;
    }
    this.tally.add(earlier.reply ? "a decision was kept" : "a write was kept");
  }

  outputsBehind({ thread }) {
    return contextOf(thread).behind.map(({ node, output }) => [node.id, output]);
  }

  "node.failed"({ data }) {
    assert.fail(`nothing here should fail: ${JSON.stringify(data)}`);
  }

  "node.completed"({ visit, data }, step) {
    const { node, thread } = step;
    assert.ok(!step.done && this.live.includes(step), `visit ${visit} counted although it was withdrawn`);
    const { vars } = contextOf(thread);
    const isEven = vars.log.length % 2 === 0;
    const saw = this.outputsBehind(step);
    Object.assign(step, { done: true, output: data.output, saw });
    thread.next = node.next;
    if (node.kind === "choice" && isEven) thread.next = node.yes;
    if (node.kind === "loop" && this.visits[node.id] % 2 === 1) thread.next = node.yes;
    if (node.kind === "split") this.split(step, isEven);
    if (node.kind === "join") assert.deepEqual(data.output, contextOf(thread).nodes[node.id]);
    if (node.kind === "end") this.end(step);
    if (node.kind === "human") {
      assert.deepEqual([data.output.decision, data.output.comment], [step.reply?.decision, step.reply?.comment]);
      if (step.reply.decision === "reject") thread.next = "rejected";
    } else if (node.sets) assert.equal(data.output, step.answer ?? tokenOf({ node: node.id, visit }));
  }

  split(step, isEven) {
    const { node, thread } = step;
    const started = node.branches.filter(({ when }) => when === null || (when === 0) === isEven);
    const prefix = thread.split ? `${thread.label}/` : "";
    step.threads = started.map(({ name, to }) => ({ name, label: prefix + name, split: step, steps: [], next: to }));
    const { wait } = this.table[node.join];
    step.need = Math.min(started.length, { all: started.length, any: 1 }[wait] ?? wait);
    thread.next = node.join;
    if (started.length < node.branches.length) this.tally.add("a branch was skipped");
  }

  /** The branches beside one that reaches an end are dropped. A result that reads a disputed variable has had it chosen. */
  end(step) {
    const { node, thread, resolved } = step;
    const context = contextOf(thread);
    this.ended = { node: node.id, ...context, vars: { ...context.vars, ...(resolved && { last: resolved }) } };
    this.withdraw(
      this.live.filter((other) => other !== step && !context.behind.includes(other)),
      "an end",
    );
  }

  withdraw(steps, by) {
    for (const step of steps) {
      step.withdrawnBy ??= by;
      if (step.standing) step.standing.owedTo ??= by;
    }
  }

  "task.opened"({ data }, step) {
    assert.notEqual(data.kind, "incident");
    assert.ok(!this.tasks.has(data.task) && !step.task, "a task or its id came twice");
    step.task = data.task;
    this.tasks.set(data.task, step);
    this.open.add(data.task);
  }

  "task.closed"({ data }) {
    assert.ok(this.open.delete(data.task), "a task closed twice");
  }

  "tool.completed"(_event, step) {
    step.call = { step, owedTo: step.withdrawnBy };
    step.standing = step.call;
    this.calls.push(step.call);
    if (step.withdrawnBy) this.tally.add("a running write was awaited");
  }

  /** The world was told to compensate the call that was made for this visit of the live path. */
  compensate(result) {
    const call = this.calls.find(({ step }) => tokenOf({ node: step.node.id, visit: step.visit }) === result);
    assert.ok(call?.owedTo, `${result} was compensated although nobody sent it back`);
    assert.ok(!this.compensated.includes(call), `${result} was compensated twice`);
    this.compensated.push(call);
    this.tally.add("compensation");
  }

  isOpen(task) {
    const step = this.tasks.get(task);
    return !this.ended && !step.done && this.live.includes(step);
  }

  /** The step that a command sends work back to, and the one that it comes from. No target: it has to be refused. */
  aimOf({ name, task, to, then, decision }) {
    const asked = this.tasks.get(task);
    const finished = this.live.filter(({ done }) => done);
    if (this.ended) return {};
    if (name === "retract") {
      const isLast = finished.includes(asked) && asked.node.kind === "human";
      return { target: isLast ? asked : undefined };
    }
    if (asked && !this.isOpen(task)) return {};
    const returns = decision ? asked.node.returns : then === "return";
    const from = asked;
    const wanted = decision ? asked.node.back : to;
    const joining = from && openSplit(from.thread);
    const reach = from ? [...contextOf(from.thread).behind, ...stepsWithin(joining ? [joining] : [])] : finished;
    const latest = (id) => reach.findLast(({ node }) => node.id === id);
    const target = latest(wanted) ?? reach.find(({ visit }) => visit === wanted);
    const named = this.table[wanted] ?? this.steps.get(wanted)?.node;
    if (named && from && runBeside(from.node, named)) return { sibling: true };
    return { from, returns, target };
  }

  "command.accepted"({ data }) {
    const command = this.commands.get(data.commandId);
    assert.ok(!command.accepted, "a repeated command took effect twice");
    command.accepted = true;
    const step = this.tasks.get(command.task);
    if (command.name === "decide") {
      assert.ok(this.isOpen(command.task), "a task of a withdrawn round counted");
      Object.assign(step, { reply: command, resolved: command.data?.last });
      this.lastDecided = step;
      if (command.decision === "resolve") this.tally.add("a person settled a conflict");
      if (command.decision !== "revise") return;
    }
    this.aim = { ...this.aimOf(command), command };
    assert.ok(this.aim.target, `${JSON.stringify(command)} should have been refused`);
  }

  "command.refused"({ data }) {
    const command = this.commands.get(data.commandId);
    const why = `${JSON.stringify(command)} was refused: ${data.message}`;
    if (command.name === "decide" && command.decision !== "revise") {
      assert.ok(!this.isOpen(command.task), why);
      assert.equal(data.code, "TASK_CLOSED");
      if (!this.tasks.get(command.task).done) this.tally.add("a late decision was refused");
      return;
    }
    const { target, sibling } = this.aimOf(command);
    if (sibling) this.tally.add("to a sibling, refused");
    // While one send-back is under way, another may be turned away. Only the newest decision is sure to be retractable.
    const isBusy = this.threads.some(({ repeats }) => repeats);
    const isSure = command.name !== "retract" || target === this.lastDecided;
    assert.ok(!target || isBusy || !isSure, why);
  }

  "routed.back"({ data }) {
    const { target, from, returns, command } = this.aim;
    this.aim = undefined;
    assert.deepEqual([data.toVisit, data.then], [target.visit, returns ? "return" : "redo"]);
    this.count(target, from, returns, command);
    const round = ++this.sendBacks;
    const taken = cut(target);
    const hasActed = (step) =>
      step !== target && step.node.kind === "human" && step.reply && !step.wasKept && !this.isLost(step);
    if (command.name === "retract") assert.ok(!taken.some(hasActed));
    target.thread.repeats = target;
    if (!returns) this.redone.push(round);
    for (const step of taken) step.wasReturned = returns && step !== target && step !== from;
    this.withdraw(taken, round);
  }

  isLost({ thread }) {
    return thread.lost || (thread.split !== undefined && this.isLost(thread.split));
  }

  count(target, from, returns, { name, task, to }) {
    const add = (kind) => this.tally.add(kind);
    add(returns ? "return" : "redo");
    if (name !== "routeBack") add(name === "retract" ? "retract" : "a declared send-back");
    else add(`${task ? "an assignee" : "an admin"}, by ${typeof to === "number" ? "visit" : "node"}`);
    if (this.live.some(({ done, node }) => !done && node.kind !== "human")) add("while steps run");
    if (this.live.some(({ node, visit, done }) => done && node === target.node && visit > target.visit))
      add("to an earlier turn of a loop");
    const { split } = target.thread;
    if (split && openSplit(split.thread) !== split) add("from after the join into a branch");
    else if (from?.thread.split)
      add(from.thread === target.thread ? "within a branch" : "from a branch to before the split");
  }

  /** Holds between any two inputs. */
  checkAtRest() {
    assert.equal(this.aim, undefined, "an accepted send-back did not begin");
    const waiting = this.ended ? [] : this.live.filter(({ done, task }) => !done && task);
    assert.deepEqual([...this.open].sort(), waiting.map(({ task }) => task).sort(), "the wrong tasks are open");
  }

  checkAtEnd(result) {
    assert.ok(this.ended, "the instance hangs");
    const nothing = Object.fromEntries(Object.keys(this.table).map((id) => [id, null]));
    assert.deepEqual(result, { vars: this.ended.vars, nodes: { ...nothing, ...this.ended.nodes } });
    const owed = this.calls.filter(({ owedTo }) => owedTo);
    assert.ok(
      owed.every((call) => this.compensated.includes(call)),
      "a call was withdrawn and never compensated",
    );
    const visitsOf = (calls, round) => calls.filter(({ owedTo }) => owedTo === round).map(({ step }) => step.visit);
    for (const round of this.redone)
      assert.deepEqual(
        visitsOf(this.compensated, round),
        visitsOf(owed, round).reverse(),
        "calls are compensated newest first",
      );
    if (this.ended.node !== "done") return;
    const undone = this.live.find(({ standing }) => standing?.owedTo);
    assert.ok(!undone, `the call of ${undone?.node.id} was compensated and never made again`);
  }
}
