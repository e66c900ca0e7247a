/**
 * Plays one claim. Everybody but the admin `ops` is out for themselves, and sends whatever the engine will take. `ops`
 * tells the truth at incidents. The tools fail in every way, and messages and commands arrive twice.
 */
import assert from "node:assert/strict";
import { simulate } from "../../../client/testing/index.ts";
import { isClosed } from "../../../workflows/contract/instance.ts";
import { Auditor } from "./auditor.ts";
import { LIMIT, layOut } from "./processes.ts";

const STARTER = "ann";
const MOST_MOVES_TO_FINISH = 300;

function peopleWith(starterRoles) {
  const roles = {
    [STARTER]: starterRoles,
    m1: ["finance"],
    m2: ["finance"],
    m4: ["finance"],
    mgr: [],
    clerk: [],
    bank: [],
    eve: [],
    ops: ["admin"],
  };
  return Object.fromEntries(Object.entries(roles).map(([id, theirs]) => [id, { roles: theirs }]));
}

export async function play({ claim: given, starterRoles, manager, moves }, tally) {
  const claim = structuredClone(given);
  const office = new Office(claim, peopleWith(starterRoles), tally);
  await office.open(manager);
  try {
    for (const move of moves) if (!office.isOver()) await office.move(move);
    await office.finish();
  } catch (error) {
    const lines = office.run.events
      .filter(({ type }) =>
        /^(node.(started|kept|failed)|routed|command.accepted|branch|tool|child|message|instance)/.test(type),
      )
      .map(({ type, node, visit, actor, data }) =>
        [type, node, visit, actor, JSON.stringify(data.args ?? data)].join(" ").slice(0, 190),
      );
    throw new Error(`${error.message}\n${lines.slice(-70).join("\n")}`, { cause: error });
  }
}

class Office {
  /** What goes wrong with the next call of a tool. */
  fault = undefined;
  /** By visit, the number of a write that was made although its answer was lost. */
  lost = new Map();
  decided = [];
  sent = [];
  receipts = 0;
  isWithdrawn = false;
  /** A broken promise that a tool has noticed. Thrown there, it would pass for the tool's own failure. */
  broken = undefined;

  constructor(claim, people, tally) {
    Object.assign(this, { people, tally, ...layOut(claim), auditor: new Auditor(claim.body, people, STARTER, tally) });
  }

  async open(manager) {
    const { claim, children, people } = this;
    const titled = Object.fromEntries(Object.entries(claim.nodes).map(([id, node]) => [id, { ...node, title: id }]));
    this.run = await simulate(claim, {
      people,
      actor: STARTER,
      input: { manager },
      tools: this.writes.map((block) => this.toolFor(block)),
      processes: [...children, { ...claim, nodes: titled }],
      limits: { maxVisits: 1000 },
    });
  }

  toolFor(block) {
    const audited = (act) => {
      try {
        return act();
      } catch (error) {
        this.broken ??= error;
      }
    };
    const run = (args, { visit, process = "" }) => {
      const { fault } = this;
      this.fault = undefined;
      if (fault === "refused") throw new Error("The bank says no.");
      if (this.isWithdrawn) this.broken ??= new Error(`${block.id} ran after the claim was withdrawn`);
      const number = fault === "lost on the way" ? undefined : audited(() => this.auditor.write(block, args));
      if (!fault) return number;
      if (number !== undefined) this.auditor.writes[number].wasLost = true;
      this.lost.set(`${process} ${visit}`, number);
      throw Object.assign(new Error("socket hang up"), { code: "ECONNRESET" });
    };
    const compensate = (_args, number) => audited(() => this.auditor.compensate(number));
    return {
      name: block.id,
      run,
      ...(block.undoable && { compensate }),
      ...(block.confirmed && { confirm: true, assignees: ["role:finance"] }),
    };
  }

  isOver() {
    if (this.broken) throw this.broken;
    return isClosed(this.run.status().status);
  }

  /** The books are written as the command is accepted, which is before any tool that it leads to can run. */
  async send(name, body, onAccepted) {
    const { run } = this;
    const command = { ...body, commandId: `c${this.sent.length}` };
    this.sent.push([name, command]);
    const owner = run.descendants.find(({ id }) => body.task?.endsWith(`@${id}`)) ?? run;
    const answer = owner.post(name, command);
    while (!answer() && (await owner.advance()));
    assert.ok(answer(), `${name} was never answered`);
    if (answer().ok) onAccepted?.();
    // Only an admin can overrule a withdrawal.
    if (answer().ok && name === "routeBack" && this.people[body.actor].roles.includes("admin"))
      this.isWithdrawn = false;
    this.tally.add(`${name} ${answer().ok ? "accepted" : "refused"}`);
    await run.settle();
    return answer().ok;
  }

  /** `routeTo` along a declared edge is a decision too. */
  decide(task, actor, decision, data, command = ["decide", { decision }]) {
    const advises = this.ownerOf(task)
      .state.tasks.open.find(({ id }) => id === task.id)
      .delegations.some(({ to }) => to === actor);
    return this.send(command[0], { task: task.id, actor, data, ...command[1] }, () => {
      if (advises) return;
      if (task.node === "submit" && task.kind === "human") this.auditor.form = { ...task.details.defaults, ...data };
      this.auditor.note(task.node, actor, decision, {
        task: task.id,
        args: task.details.args,
        earlier: task.details.earlier,
      });
      this.decided.push([task.id, actor]);
    });
  }

  ownerOf(task) {
    return this.run.descendants.find(({ id }) => task.id.endsWith(`@${id}`)) ?? this.run;
  }

  /** As an admin who has looked into it would. */
  settle(task) {
    const { kind, details } = task;
    const answer = (decision, data) => this.send("decide", { task: task.id, actor: "ops", decision, data });
    if (kind === "conflict")
      return answer("resolve", Object.fromEntries(Object.keys(details.conflicts).map((name) => [name, false])));
    this.tally.add(`incident ${details.code}`);
    if (details.code === "IRREVERSIBLE") return answer("skip");
    const owner = this.ownerOf(task);
    const { visit } = owner.state.tasks.open.find(({ id }) => id === task.id);
    const number =
      details.code === "OUTCOME_UNKNOWN"
        ? this.lost.get(`${owner === this.run ? "" : owner.definition.name} ${visit}`)
        : undefined;
    return number === undefined ? answer("retry") : answer("skip", number);
  }

  /** Has somebody say yes. An admin comes last, and only if a warning has told them to. */
  async advance(task, form) {
    if (task.kind === "incident" || task.kind === "conflict") return this.settle(task);
    const isWarned = this.run.status().warnings.some(({ code }) => code === "UNKNOWN_PERSON");
    const seats = task.assignees.flatMap((seat) =>
      seat.startsWith("role:") ? ["m1", "m2", "m4", "ops"] : seat === "anyone" ? "eve" : seat,
    );
    const { earlier, args } = task.details;
    const decision = earlier && JSON.stringify(earlier.args) === JSON.stringify(args) ? "keepEarlier" : "approve";
    if (earlier) this.tally.add("a second write was asked about");
    for (const actor of new Set([...seats.filter((id) => id in this.people), ...(isWarned ? ["ops"] : [])]))
      if (await this.decide(task, actor, decision, task.node === "submit" ? form : undefined)) return true;
    return false;
  }

  /** The bank vouches for the form as it is now. Its webhook is delivered twice. */
  async sign(actor, times) {
    const { node } = this.run.status().active.find((visit) => visit.node.startsWith("wait")) ?? {};
    if (!node) return false;
    const visit = () => this.run.status().active.find((one) => one.node === node)?.visit;
    const first = visit();
    for (let sent = 0; sent < times && (visit() ?? first) === first; sent++)
      await this.send("message", { actor, name: node }, () => this.auditor.note(node, actor, "signed"));
    return true;
  }

  /** One number decides a move, so that a failing case shrinks to few of them. */
  async move(number) {
    const { run, auditor, people } = this;
    let rest = number;
    const roll = (sides) => {
      const face = rest % sides;
      rest = Math.floor(rest / sides);
      return face;
    };
    const pick = (list) => list[roll(list.length || 1)];
    const { tasks, backTargets, status } = run.status();
    const [kind, task] = [roll(100), pick(tasks)];
    const others = Object.keys(people).filter((id) => id !== "ops");
    const actor = pick([
      STARTER,
      STARTER,
      pick(others),
      task?.assignees.find((id) => others.includes(id)) ?? "m1",
      "m2",
    ]);
    const changes = [
      {},
      { note: `n${roll(3)}` },
      { note: "x" },
      { amount: pick([100, 200, 9 * LIMIT]) },
      { iban: pick(["A", "B"]) },
    ];
    const form = { amount: 100, iban: "A", note: "", ...auditor.form, ...pick(changes) };
    const isOpen = task?.kind === "human" || task?.kind === "tool";

    if (status === "paused" && roll(2)) await this.send("resume", { actor: "ops" });
    else if (kind >= 42 && kind < 48 && this.claim.on) await this.interrupt(roll(6), actor);
    else if (kind < 48) {
      if (roll(5) === 0) this.fault = pick(["refused", "refused", "lost on the way", "lost on the way back"]);
      if (task && task.node !== "last") await this.advance(task, form);
      else if (!(await this.sign("bank", 2)) && task) await this.decide(task, "mgr", "revise");
    } else if (kind < 62 && isOpen) {
      const decision = pick([
        ...task.decisions.filter((one) => one !== "reject" && one !== "keepEarlier"),
        ...(roll(6) ? [] : ["reject"]),
      ]);
      await this.decide(task, actor, decision, task.node === "submit" ? form : undefined);
    } else if (kind < 74 && isOpen) {
      const to = roll(3) ? "submit" : pick(backTargets)?.node;
      await this.send("routeBack", { task: task.id, actor, to, then: pick(["return", "return", "redo"]) });
    } else if (kind < 77)
      await this.send("routeBack", {
        actor: "ops",
        to: "submit",
        then: pick(["return", "redo"]),
        force: roll(2) === 0,
      });
    else if (kind < 83 && isOpen && task.node !== "submit") {
      const [to, mode] = [pick([...others, "anyone", "role:finance"]), pick(["transfer", "add", "remove", "delegate"])];
      await this.send("reassign", { task: task.id, actor, to, mode }, () =>
        auditor.handed.set(task.node, [...(auditor.handed.get(task.node) ?? []), to]),
      );
    } else if (kind < 86 && this.decided.length > 0) {
      const [id, by] = this.decided.at(-1 - roll(Math.min(2, this.decided.length)));
      await this.send("retract", { task: id, actor: by }, () => auditor.retract(id, by));
    } else if (kind < 90 && backTargets.every(({ node }) => node !== "last")) {
      // `last` is the manager's and lies ahead, so nobody who is barred from it may get to the end without it.
      await (roll(2)
        ? this.send("complete", { actor })
        : this.send("routeTo", { actor, to: "done", task: actor === STARTER ? undefined : task?.id }));
      assert.ok(
        task?.node === "last" || !run.status().status.startsWith("completed"),
        `${actor} got past every approval`,
      );
    } else if (kind < 92) await this.sign(actor, 1);
    else if (kind < 94 && this.sent.length > 0) await this.repeat(pick(this.sent));
    else if (kind < 96) await this.send("upgrade", { actor: "ops" });
    else if (kind < 98) await this.send("pause", { actor: "ops" });
    else if (roll(4) === 0) await (roll(2) ? run.cancel() : this.send("compensate", { actor: "ops" }));
  }

  /** What can happen at any step. */
  async interrupt(kind, actor) {
    const { run } = this;
    const isOpen = !run.path.includes("last");
    if (kind === 0) return run.wait("1d");
    if (kind > 1) return this.send("message", { actor, name: "receipt", data: 1 }, () => this.receipts++);
    await this.send("message", { actor, name: "withdraw" }, () => {
      assert.ok(actor === STARTER && isOpen, `${actor} withdrew a claim that was not theirs to withdraw`);
      this.isWithdrawn = true;
    });
  }

  async repeat([name, command]) {
    const { run } = this;
    const accepted = () =>
      [run, ...run.descendants]
        .flatMap(({ events }) => events)
        .filter(({ type, data }) => type === "command.accepted" && data.commandId === command.commandId);
    if (accepted().length === 0 || command.task?.includes("@")) return;
    await run.send(name, command);
    assert.equal(accepted().length, 1, "a repeated command took effect again");
  }

  /** From here on everybody helps. Whatever still waits then has told nobody who could move it. */
  async finish() {
    const { run, auditor } = this;
    this.fault = undefined;
    for (let moves = 0; !this.isOver(); moves++) {
      assert.ok(moves < MOST_MOVES_TO_FINISH, "it never ends");
      const { status, tasks } = run.status();
      let hasMoved = status === "paused" && (await this.send("resume", { actor: "ops" }));
      for (const task of tasks)
        hasMoved ||= await this.advance(task, auditor.form ?? { amount: 100, iban: "A", note: "" });
      assert.ok(
        hasMoved || (await this.sign("bank", 1)),
        `it waits for good, and nobody has been told: ${JSON.stringify(tasks)}`,
      );
    }
    for (const { type } of run.events) if (type === "node.kept" || type === "tool.kept") this.tally.add(type);
    this.tally.add(run.status().status);
    const { on } = this.claim;
    for (const { type, data } of run.events) if (type === "handler.fired") this.tally.add(`on ${data.name}`);
    if (on) assert.equal(run.context("main").PROCESS.vars.receipts, this.receipts, "a receipt was lost");
    const isCompleted = run.status().status.startsWith("completed");
    auditor.checkEnd(
      run.status(),
      run.path.at(-1) === "done" && isCompleted,
      this.isWithdrawn && on.withdraw.compensate,
    );
  }
}
