/** Plays one generated case: feeds the core one input at a time, and holds each reaction against the model. */
import assert from "node:assert/strict";
import { simulate } from "../../client/testing/index.ts";
import { step } from "../../workflows/engine/step.ts";
import { Model, tokenOf } from "./model.ts";
import { definitionOf, tableOf } from "./processes.ts";

const MOST_MOVES_TO_FINISH = 20_000;
const ROOMY_HISTORY = 1_000_000;
const SEND_BACK_STAMPS = ["_feedback", "_retryCount", "_degradationLevel", "_retractedBy", "_changes"];

const copy = (value) => JSON.parse(JSON.stringify(value));

/** The state, less the queue and the answers of commands and the count of events. */
function substanceOf({ journal, answers, commands, services, counters, ...rest }) {
  return JSON.stringify([rest, { ...counters, effect: 0 }]);
}

/** A visit that still waits for its knowledge has not yet counted its first attempt. */
function withoutStamps(layers) {
  const kept = Object.entries(layers.WORKING).filter(([key]) => !SEND_BACK_STAMPS.includes(key));
  return { ...layers, WORKING: Object.fromEntries(kept), EPHEMERAL: { attempt: 1, ...layers.EPHEMERAL } };
}

function withHistoryCounted(layers) {
  return { ...withoutStamps(layers), HISTORY: layers.HISTORY.reduce((sum, { entries = 1 }) => sum + entries, 0) };
}

export async function play({ body, moves, ...options }, tally) {
  const table = tableOf(body);
  const model = new Model(table, tally);
  const run = await simulate(definitionOf(table, options.folds ? 200 : ROOMY_HISTORY), {
    people: { ann: { roles: [] }, ops: { roles: ["admin"] } },
    model: tokenOf,
    tools: [
      { name: "read", risk: "read", run: (_args, place) => tokenOf(place) },
      { name: "write", run: (_args, place) => tokenOf(place), compensate: (_args, result) => model.compensate(result) },
    ],
    limits: { maxVisits: 10_000 },
    hold: () => true,
  });
  const driver = new Driver(run, model, options);
  try {
    for (const move of moves) await driver.move(move);
    await driver.finish();
  } catch (error) {
    const lines = driver.events.map(({ type, node, visit, data }) =>
      [type, node, visit, JSON.stringify(data)].join(" "),
    );
    const told = lines
      .filter((line) => /^(node|routed|command|branch|tool|context.summ)/.test(line))
      .map((line) => line.slice(0, 170));
    throw new Error(`${error.message}\n${told.slice(-60).join("\n")}`, { cause: error });
  }
}

class Driver {
  unstored = [];
  cancelled = [];
  sent = [];

  constructor(run, model, options) {
    Object.assign(this, { run, model, options, tally: model.tally, events: [...run.events], twin: copy(run.state) });
    for (const event of run.events) model.see(event);
    // The model sees each record at once, while the store gets it only on the move that says so.
    this.add = run.records.add.bind(run.records);
    this.feedCore = run.feed.bind(run);
    run.records.add = (record) => this.unstored.push(record);
    run.feed = (input) => input.type === "stored" || this.feed(input);
    this.checkContexts();
  }

  feed(input) {
    const { run, model, unstored } = this;
    const { watches } = this.options;
    const isAboutCommand =
      watches === "refusals" && (input.type === "command" || input.effect?.startsWith("commands."));
    const before = isAboutCommand && substanceOf(run.state);
    const [pending, known] = [run.pending, unstored.length];
    const twins = watches === "round trips" && this.feedTwin(input);
    this.feedCore(input);
    run.store();

    const records = unstored.slice(known);
    if (twins) assert.equal(JSON.stringify(twins), JSON.stringify(records), "a JSON round trip changed what happened");
    for (const effect of pending.filter((one) => !run.pending.includes(one))) {
      assert.ok(!effect.changesWorld, "a change to the world was cancelled");
      this.cancelled.push(effect);
    }
    for (const { event } of records) {
      this.events.push(event);
      model.see(event);
    }
    if (isAboutCommand && records.every(({ event }) => event.type === "command.refused")) {
      assert.equal(substanceOf(run.state), before, "a command that was not accepted changed the state");
      if (records.length > 0) this.tally.add("a refusal changed nothing");
    }
    if (records.length === 0) return;
    model.checkAtRest();
    this.checkContexts();
  }

  /** The twin's state passes through JSON before every input, and the instance's own never does. */
  feedTwin(input) {
    this.twin = copy(this.twin);
    this.tally.add("a round trip");
    return step(this.run.behaviours, this.run.definition, this.twin, {
      ...copy(input),
      now: this.run.now,
      entropy: "sim",
    }).records;
  }

  checkContexts() {
    const { run, model } = this;
    if (model.ended) return;
    for (const visit of model.live.filter(({ done, entered }) => !done && !entered)) {
      const layers = run.context(visit.thread.label);
      const expected = model.contextAt(visit);
      const summaries = this.events.filter(({ type }) => type === "context.summarized").length;
      visit.entered = { layers, summaries };
      assert.deepEqual(layers.PROCESS.vars, expected.vars);
      assert.deepEqual(layers.WORKING.previous, expected.nodes[expected.previous] ?? null);
      const history = (entries) => entries.map((entry) => entry.visit);
      if (!this.options.folds) assert.deepEqual(history(layers.HISTORY), history(expected.behind));

      const first = visit.repeats;
      if (!first) continue;
      assert.ok(layers.WORKING._feedback && layers.WORKING._retryCount > 0, "the target was told nothing");
      this.tally.add(`recovery level ${layers.WORKING._degradationLevel}`);
      if (!first.entered) continue;
      // A summary that has reached an outer branch in the meantime stays, and stands for the same visits.
      const comparable = summaries === first.entered.summaries ? withoutStamps : withHistoryCounted;
      assert.deepEqual(comparable(layers), comparable(first.entered.layers));
      this.tally.add("context compared with the first entry");
    }
  }

  store(count = this.unstored.length) {
    const records = this.unstored.splice(0, count);
    for (const record of records) this.add(record);
    if (this.options.losesSnapshots) this.run.records.snapshots.clear();
    if (records.length > 0) this.feed({ type: "stored", seq: records.at(-1).event.seq });
  }

  /** Sends a command, and unless it is to race with whatever comes next, has its sender looked up at once. */
  async send(name, body, races) {
    const commandId = `c${this.sent.length}`;
    const command = { ...body, commandId, comment: `${commandId}${"?".repeat(this.sent.length % 3)}` };
    this.model.commands.set(commandId, { name, ...command });
    this.sent.push({ name, command, answer: this.run.post(name, command) });
    const admit = this.run.pending.find(({ type }) => type === "admit");
    if (admit && !races) await this.run.perform(admit);
  }

  decide(task, decision, races) {
    if (this.model.tasks.get(task).node.kind === "human")
      return this.send("decide", { task, decision, actor: "ann" }, races);
    return this.send("decide", { task, decision: "resolve", actor: "ops", data: { last: `settled ${task}` } }, races);
  }

  /** One number decides a move, so that a failing case shrinks to few of them. */
  async move(number) {
    const { run, model } = this;
    let rest = number;
    const roll = (sides) => {
      const face = rest % sides;
      rest = Math.floor(rest / sides);
      return face;
    };
    const pick = (list) => list[roll(list.length || 1)];
    const [kind, races] = [roll(100), roll(4) === 3];
    const [open, any] = [pick([...model.open]), [...model.tasks.keys()].at(-1 - roll(3))];
    // The last task is kept open, so that the moves are not spent on an instance that has ended.
    const isLast = open && model.tasks.get(open).node.next === "done";

    if (kind < 62 && run.pending.length > 0) await run.perform(pick(run.pending));
    else if (kind < 72 && this.unstored.length > 0) this.store(races ? 1 + roll(this.unstored.length) : undefined);
    else if (kind < 80 && open && !isLast) await this.decide(open, roll(40) === 39 ? "reject" : "ok", races);
    else if (kind < 80 && !isLast) this.store();
    else if (kind < 89) {
      const from = roll(3) > 0 && open ? { task: open, actor: "ann" } : { actor: "ops" };
      if (from.task && model.tasks.get(from.task).node.kind !== "human") from.actor = "ops";
      const inBranches = model.live.filter(({ thread, done }) => done && thread.split);
      const target = pick(pick([inBranches, inBranches, model.live, model.live, [...model.steps.values()]]));
      const to = roll(2) ? target?.visit : target?.node.id;
      if (to) await this.send("routeBack", { ...from, to, then: roll(5) < 2 ? "return" : "redo" }, races);
    } else if (kind < 91 && open) await this.decide(open, "revise", races);
    else if (kind < 93 && any) await this.send("retract", { task: any, actor: "ann" }, races);
    else if (kind < 95 && any && !model.open.has(any)) await this.decide(any, "ok", races);
    else if (kind < 97 && this.sent.length > 0) this.repeat(pick(this.sent));
    else if (this.cancelled.length > 0) await this.answerLate(pick(this.cancelled));
  }

  repeat({ name, command, answer }) {
    const first = answer();
    const again = this.run.post(name, command);
    if (!first || first.code === "BUSY") return;
    assert.deepEqual(again(), first, "a repeated command got another answer");
    this.tally.add("a repeated command");
  }

  async answerLate(effect) {
    const before = JSON.stringify(this.run.state);
    await this.run.perform(effect);
    assert.equal(JSON.stringify(this.run.state), before, "a late result changed the state");
    this.tally.add("a late result");
  }

  async finish() {
    const { run, model } = this;
    for (let moves = 0; moves < MOST_MOVES_TO_FINISH; moves++) {
      const [task] = model.open;
      if (run.pending.length > 0) await run.perform(run.pending[0]);
      else if (task && run.state.commands.queue.length === 0) await this.decide(task, "ok", false);
      else if (this.unstored.length > 0) this.store();
      else break;
    }
    model.checkAtEnd(run.result);
    assert.match(run.status().status, /^completed/);
    assert.ok(
      this.sent.every(({ answer }) => answer()),
      "a command was never answered",
    );
    if (this.options.watches === "round trips")
      assert.deepEqual(copy(this.twin), copy(run.state), "a JSON round trip changed the state");
  }
}
