/** Reads an instance's events and fails at the first that the design does not allow. It imports nothing of the core. */
import assert from "node:assert/strict";
import { contextOf, cut, openSplit, runBeside, stepsWithin, winnersOf } from "./live-path.ts";

const ROUTING = ["choice", "loop", "split", "join"];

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
  corrections = 0;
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
    const step = { visit, node, thread, done: false, repeats: thread.repeats, standsFor: thread.redoing?.target };
    if (node.kind === "reader") step.input = this.contextAt(step).vars.last;
    Object.assign(thread, { next: undefined, repeats: undefined });
    thread.steps.push(step);
    this.steps.set(visit, step);
    this.visits[id] = (this.visits[id] ?? 0) + 1;
    if (node.place.length === 3) this.tally.add("three splits deep");
  }

  contextAt({ standsFor, thread }) {
    return standsFor ? contextOf(standsFor.thread, standsFor) : contextOf(thread);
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
    this.tally.add("a branch lost the race");
  }

  "node.reused"({ data }, step) {
    const earlier = this.steps.get(data.from);
    assert.ok(!step.repeats && !step.standsFor, "the target of a send-back was not run");
    assert.equal(step.input, earlier.input, "an answer was reused for another input");
    step.answer = earlier.output;
    this.tally.add("reuse");
  }

  "node.failed"({ data }) {
    assert.fail(`nothing here should fail: ${JSON.stringify(data)}`);
  }

  "node.completed"({ visit, data }, step) {
    const { node, thread } = step;
    assert.ok(!step.done && this.live.includes(step), `visit ${visit} counted although it was withdrawn`);
    const { vars } = contextOf(thread);
    const isEven = vars.log.length % 2 === 0;
    Object.assign(step, { done: true, output: data.output });
    thread.next = node.next;
    if (node.kind === "choice" && isEven) thread.next = node.yes;
    if (node.kind === "loop" && this.visits[node.id] % 2 === 1) thread.next = node.yes;
    if (node.kind === "split") this.split(step, isEven);
    if (node.kind === "join") assert.deepEqual(data.output, contextOf(thread).nodes[node.id]);
    if (node.kind === "end") this.ended = { node: node.id, ...contextOf(thread) };
    if (node.kind === "human") {
      assert.deepEqual([data.output.decision, data.output.comment], [step.reply?.decision, step.reply?.comment]);
      if (step.reply.decision === "reject") thread.next = "rejected";
    } else if (node.sets) assert.equal(data.output, step.answer ?? tokenOf({ node: node.id, visit }));
    if (step.standsFor && step.reply?.decision !== "revise") this.correct(step);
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

  correct({ standsFor, output, thread, reply }) {
    const isChangedToEnd = reply?.decision === "reject" && standsFor.output.decision !== "reject";
    Object.assign(standsFor, { output, corrected: true });
    thread.next = isChangedToEnd ? "rejected" : thread.redoing.sender;
    thread.redoing = undefined;
    this.corrections++;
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
    (step.standsFor ?? step).standing = step.call;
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
    const finished = this.live.filter(({ done, standsFor }) => done && !standsFor);
    if (this.ended) return {};
    if (name === "retract") {
      const isLast = finished.includes(asked) && asked.node.kind === "human" && !asked.corrected;
      return { target: isLast ? asked : undefined };
    }
    if (asked && !this.isOpen(task)) return {};
    const returns = decision ? asked.node.returns : then === "return";
    const running = this.live.filter(({ done }) => !done);
    const from = asked ?? (returns && running.length === 1 ? running[0] : undefined);
    const wanted = decision ? asked.node.back : to;
    const joining = from && openSplit(from.thread);
    const reach = from ? [...contextOf(from.thread).behind, ...stepsWithin(joining ? [joining] : [])] : finished;
    const latest = (id) => reach.findLast(({ node, standsFor }) => node.id === id && !standsFor);
    const target = latest(wanted) ?? reach.find(({ visit, standsFor }) => visit === wanted && !standsFor);
    if (target && from && runBeside(from.node, target.node)) return { sibling: true };
    const mayReturn = () =>
      from && !from.standsFor && !joining && !ROUTING.includes(target.node.kind) && target === latest(target.node.id);
    return { from, returns, target: target && (!returns || mayReturn()) ? target : undefined };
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
    const isBusy = this.threads.some(({ repeats, redoing }) => repeats || redoing);
    const isSure = command.name !== "retract" || target === this.lastDecided;
    assert.ok(!target || isBusy || !isSure, why);
  }

  "routed.back"({ data }) {
    const { target, from, returns, command } = this.aim;
    this.aim = undefined;
    assert.deepEqual([data.toVisit, data.then], [target.visit, returns ? "return" : "redo"]);
    this.count(target, from, returns, command);
    const round = ++this.sendBacks;
    // A sender that decided to send work back has finished its visit. One that sent a command has not.
    const taken = returns ? from.thread.steps.splice(from.done ? Number.POSITIVE_INFINITY : -1) : cut(target);
    if (command.name === "retract")
      assert.ok(
        !taken.some((step) => step !== target && step.node.kind === "human" && step.reply && !this.isLost(step)),
      );
    if (returns) Object.assign(from.thread, { next: target.node.id, redoing: { target, sender: from.node.id } });
    else target.thread.repeats = target;
    if (!returns && this.live.some(({ corrected }) => corrected)) this.tally.add("a correction outlived a send-back");
    for (const step of taken) {
      // A stand-in's finished call belongs to the visit that it stood in for.
      if (!step.standsFor || !step.done) step.withdrawnBy ??= round;
    }
    for (const { standing } of returns ? [target, ...taken] : taken) if (standing) standing.owedTo ??= round;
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
    const waiting = this.ended
      ? []
      : this.live.filter(({ done, node, task }) => !done && (task || node.kind === "human"));
    assert.deepEqual([...this.open].sort(), waiting.map(({ task }) => task).sort(), "the wrong tasks are open");
  }

  checkAtEnd(result) {
    assert.ok(this.ended, "the instance hangs");
    const nothing = Object.fromEntries(Object.keys(this.table).map((id) => [id, null]));
    assert.deepEqual(result, { vars: this.ended.vars, nodes: { ...nothing, ...this.ended.nodes } });
    const visitsOf = (calls, round) => calls.filter(({ owedTo }) => owedTo === round).map(({ step }) => step.visit);
    for (let round = 1; round <= this.sendBacks; round++) {
      const owed = visitsOf(this.calls, round).reverse();
      assert.deepEqual(visitsOf(this.compensated, round), owed, "each call is compensated once, newest first");
    }
    if (this.ended.node !== "done") return;
    const undone = this.live.find(({ standing }) => standing?.owedTo);
    assert.ok(!undone, `the call of ${undone?.node.id} was compensated and never made again`);
  }
}
