/**
 * Claims as a business would write them. Each comes as a definition for the engine, and as a tree of blocks from which
 * `straightRun` says what should have happened, with no engine involved.
 */
import fc from "fast-check";

export const LIMIT = 500;
export const FIELDS = ["amount", "iban", "note"];

const oneOf = (...values) => fc.constantFrom(...values);
const block = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), ...fields });

const approval = block("approval", {
  assignees: oneOf("role:finance", "role:finance", "mgr", "{{ input.manager }}", "anyone"),
  rule: oneOf("any", "any", "all", "sequence", { quorum: 2 }),
  shows: oneOf(["amount"], ["amount"], ["amount", "iban"], null),
  excludes: oneOf(null, null, "m4"),
  then: oneOf("redo", "return", "return"),
});
const write = block("write", {
  uses: oneOf(["amount"], ["amount", "iban"], []),
  undoable: oneOf(true, true, false),
  confirmed: oneOf(false, false, false, true),
  perLine: oneOf(false, false, true),
});
const wait = block("wait");
const own = block("own");
const veto = block("veto", { initial: fc.boolean() });
const child = block("child", { approval: fc.option(approval, { freq: 2 }), first: write, second: write });
const weighted = (weight, arbitrary) => ({ weight, arbitrary });

function sequence(depth, minLength, maxLength) {
  const plain = [weighted(5, approval), weighted(5, write), weighted(1, wait), weighted(1, own), weighted(1, child)];
  if (depth === 0) return fc.array(fc.oneof(...plain), { minLength, maxLength });
  const inner = sequence(depth - 1, 1, 2);
  const guard = block("guard", { above: inner, below: sequence(depth - 1, 0, 1) });
  const region = block("region", { a: inner, b: inner, wait: oneOf("all", "all", "any") });
  return fc.array(fc.oneof(...plain, weighted(3, guard), weighted(2, region), weighted(1, veto)), {
    minLength,
    maxLength,
  });
}

export const claims = fc.record({
  body: sequence(1, 2, 4),
  /** A clerk confirms a form whose default is the amount, and writes take it from there. */
  hasClerk: fc.boolean(),
  refusalFails: fc.boolean(),
  compensates: oneOf(false, false, true),
  /** Handlers: the starter may withdraw, and send a late receipt. `undoes` is the withdrawal's `compensate`. */
  handles: fc.option(fc.record({ undoes: fc.boolean(), then: oneOf("redo", "return") }), { freq: 3 }),
});

const ASSIGNED = {
  type: "object",
  properties: { amount: { type: "number" }, iban: { type: "string" }, note: { type: "string" } },
};

/** Gives each block an `id`, and makes the definitions, the claim's first. */
export function layOut({ body, hasClerk, refusalFails, compensates, handles }) {
  const [children, tools, blocks] = [[], [], new Map()];
  const named = (one, kind = one.kind) => {
    one.id = `${kind}${blocks.size}`;
    blocks.set(one.id, one);
    return one.id;
  };
  const vars = {};

  /** `source` is the path of the form's data. Gives the id of the first node. */
  function lay(list, next, nodes, source) {
    return list.reduceRight((after, one) => {
      const id = named(one);
      nodes[id] = NODES[one.kind](one, after, nodes, source);
      return id;
    }, next);
  }
  const NODES = {
    approval(one, next, _nodes, source) {
      const { rule, shows, excludes, then } = one;
      if (rule !== "any") one.assignees = "role:finance";
      const isRoot = source !== "input";
      return {
        type: "human",
        assignees: isRoot || !one.assignees.includes("{{") ? one.assignees : "mgr",
        ...(rule !== "any" && { rule, passes: ["approve", "remark"] }),
        ...(shows && { show: shows.map((field) => `${source}.${field}`) }),
        ...(excludes && { exclude: excludes }),
        decisions: {
          approve: next,
          remark: next,
          reject: "refused",
          ...(isRoot && { revise: { back: "submit", then } }),
        },
      };
    },
    write(one, next, _nodes, source) {
      const from = (field) => (field === "amount" && hasClerk && source !== "input" ? "nodes.clerk.data" : source);
      const args = Object.fromEntries(one.uses.map((field) => [field, `{{ ${from(field)}.${field} }}`]));
      tools.push(one);
      if (!one.perLine) return { type: "tool", tool: one.id, args, next };
      return { type: "tool", tool: one.id, forEach: `{{ [1, ${source}.amount] }}`, args: { line: "{{ item }}" }, next };
    },
    wait: (one, next) => ({ type: "wait", message: one.id, from: "bank", next }),
    own: (_one, next) => ({ type: "human", assignees: "{{ instance.startedBy }}", decisions: { approve: next } }),
    guard: (one, next, nodes, source) => ({
      type: "choice",
      next: [
        { when: `${source}.amount > ${LIMIT}`, to: lay(one.above, next, nodes, source) },
        lay(one.below, next, nodes, source),
      ],
    }),
    region(one, next, nodes, source) {
      const join = `${one.id}_join`;
      nodes[join] = { type: "join", wait: one.wait, next };
      return {
        type: "split",
        branches: { a: lay(one.a, join, nodes, source), b: lay(one.b, join, nodes, source) },
        join,
      };
    },
    veto(one, next, nodes, source) {
      const join = `${one.id}_join`;
      vars[one.id] = { initial: one.initial };
      nodes[join] = { type: "join", next: [{ when: `vars.${one.id}`, to: next }, "refused"] };
      one.checks = ["mgr", "role:finance"].map((assignees) => {
        const check = { kind: "approval", assignees, rule: "any", shows: ["amount"] };
        const set = { [one.id]: "{{ output.decision == 'approve' }}" };
        nodes[named(check, "check")] = {
          type: "human",
          assignees,
          show: [`${source}.amount`],
          set,
          decisions: { approve: join, block: join },
        };
        return check;
      });
      return { type: "split", branches: { a: one.checks[0].id, b: one.checks[1].id }, join };
    },
    child(one, next, _nodes, source) {
      const nodes = { done: { type: "end" }, ...(one.approval && { refused: { type: "end", error: "REJECTED" } }) };
      one.body = [one.approval ?? [], one.first, one.second].flat();
      children.push({ name: one.id, start: lay(one.body, "done", nodes, "input"), onError: "fail", nodes });
      const input = { amount: `{{ ${source}.amount }}`, iban: `{{ ${source}.iban }}` };
      return { type: "call", process: one.id, input, next };
    },
  };

  const nodes = {
    done: { type: "end" },
    refused: { type: "end", ...(refusalFails && { error: "REJECTED" }) },
    last: {
      type: "human",
      assignees: "mgr",
      decisions: { approve: "done", reject: "refused", revise: { back: "submit", then: "return" } },
    },
  };
  let first = lay(body, "last", nodes, "nodes.submit.data");
  if (hasClerk) {
    const defaults = { amount: "{{ nodes.submit.data.amount }}" };
    nodes.clerk = {
      type: "human",
      assignees: "clerk",
      show: ["nodes.submit.data.amount"],
      form: ASSIGNED,
      defaults,
      decisions: { approve: first },
    };
    first = "clerk";
  }
  nodes.submit = {
    type: "human",
    assignees: "{{ instance.startedBy }}",
    form: { ...ASSIGNED, required: FIELDS },
    decisions: { approve: first },
  };
  const claim = { name: "claim", start: "submit", vars, compensate: compensates, nodes };
  if (handles) {
    const from = "{{ instance.startedBy }}";
    nodes.withdrawn = { type: "end" };
    nodes.submit.show = ["vars.receipts"];
    vars.receipts = { initial: 0 };
    claim.on = {
      withdraw: { from, until: "last", compensate: handles.undoes, to: "withdrawn" },
      receipt: { from, set: { receipts: "{{ vars.receipts + message.data }}" }, back: "submit", then: handles.then },
      overdue: { after: "1d", call: "chase" },
    };
    children.push({ name: "chase", nodes: { done: { type: "end" } } });
  }
  return { claim, children, writes: tools, blocks };
}

/**
 * The writes that a run on this form reaches if everybody says yes, each with its arguments and with the approvals and
 * messages on its way. One in a race is not `isSure` to be made, and nothing in a race guards what comes after it.
 */
export function straightRun(body, form) {
  const writes = new Map();
  const walk = (list, before, isSure, fields) => list.reduce((gates, one) => pass(one, gates, isSure, fields), before);
  const pass = (one, gates, isSure, fields) => {
    if (one.kind === "write") {
      const lines = [{ line: 1 }, { line: form.amount }];
      const calls = one.perLine ? lines : [Object.fromEntries(one.uses.map((field) => [field, form[field]]))];
      writes.set(one.id, { calls, gates, isSure });
    }
    if (one.kind === "approval" || one.kind === "wait") return [...gates, { ...one, shows: one.shows ?? fields }];
    if (one.kind === "veto") return [...gates, ...one.checks];
    if (one.kind === "guard") return walk(form.amount > LIMIT ? one.above : one.below, gates, isSure, fields);
    if (one.kind === "child") return walk(one.body, gates, isSure, ["amount", "iban"]);
    if (one.kind !== "region") return gates;
    const passed = [one.a, one.b].flatMap((branch) => walk(branch, gates, isSure && one.wait === "all", fields));
    return one.wait === "all" ? [...new Set(passed)] : gates;
  };
  return { gates: walk(body, [], true, FIELDS), writes };
}
