/** Well-nested processes. Each comes as a definition for the core, and as a plain table of nodes for the model. */
import fc from "fast-check";

const BRANCH_NAMES = ["a", "b", "c"];
const WORK = ["agent", "reader", "read", "write", "human"];

export const VARS = {
  log: { initial: [], merge: "append" },
  total: { initial: 0, merge: "sum" },
  peak: { initial: 0, merge: "max" },
  pick: { initial: "", merge: "first" },
  last: { initial: "" },
};

const work = fc.record({
  kind: fc.constantFrom(...WORK, "write", "human", "human"),
  sets: fc.subarray(Object.keys(VARS)),
  dice: fc.nat(999),
});

function sequence(depth, minLength, maxLength) {
  if (depth === 0) return fc.array(work, { minLength, maxLength });
  const inner = (least) => sequence(depth - 1, least, 2);
  const split = fc.record({
    kind: fc.constant("split"),
    branches: fc.array(fc.record({ when: fc.constantFrom(null, null, null, 0, 1), body: inner(0) }), {
      minLength: 2,
      maxLength: depth === 3 ? 3 : 2,
    }),
    wait: fc.constantFrom("all", "all", "all", "any", 2),
    onConflict: fc.constantFrom("defer", "defer", "human"),
  });
  const choice = fc.record({ kind: fc.constant("choice"), yes: inner(1), no: inner(0) });
  const loop = fc.record({ kind: fc.constant("loop"), body: inner(1) });
  const weighted = (weight, arbitrary) => ({ weight, arbitrary });
  const block = fc.oneof(
    weighted(depth === 3 ? 4 : 14, work),
    weighted(depth === 3 ? 10 : 3, split),
    weighted(1, choice),
    weighted(1, loop),
  );
  return fc.array(block, { minLength, maxLength });
}

export const blocks = sequence(3, 1, 2);

/** `place` lists the splits and branches around a node, outermost first. */
export function tableOf(body) {
  const table = {};
  const add = (kind, place, rest) => {
    const id = `${kind}${Object.keys(table).length}`;
    table[id] = { id, kind, place, ...rest };
    return table[id];
  };
  /** Lays blocks out after the open `exits`, each a function that is told where it leads. */
  const lay = (list, place, from, before) => {
    let [exits, earlier] = [from, before];
    const enter = (node) => {
      for (const exit of exits) exit(node.id);
      exits = [(id) => Object.assign(node, { next: id })];
      return node;
    };
    for (const block of list) {
      const first = Object.keys(table).length;
      if (WORK.includes(block.kind)) {
        const { sets, dice } = block;
        const back = earlier[dice % earlier.length];
        enter(add(block.kind, place, { sets, rank: 1 + (dice % 7), back, returns: dice % 3 === 0 }));
      } else if (block.kind === "choice") {
        const node = enter(add("choice", place));
        const yes = lay(block.yes, place, [(id) => Object.assign(node, { yes: id })], earlier);
        exits = [...yes, ...lay(block.no, place, exits, earlier)];
      } else if (block.kind === "loop") {
        exits = lay(block.body, place, exits, earlier);
        enter(add("loop", place, { yes: Object.keys(table)[first] }));
      } else {
        const node = enter(add("split", place, { branches: [] }));
        exits = block.branches.flatMap(({ when, body: inside }, at) => {
          const branch = { name: BRANCH_NAMES[at], when };
          node.branches.push(branch);
          const opening = (id) => Object.assign(branch, { to: id });
          return lay(inside, [...place, [node.id, branch.name]], [opening], earlier);
        });
        const isSure = block.branches.filter(({ when }) => when === null).length >= 2;
        const wait = block.wait === 2 && !isSure ? "all" : block.wait;
        node.join = enter(add("join", place, { wait, onConflict: block.onConflict })).id;
      }
      const laid = Object.values(table).slice(first);
      earlier = [...earlier, ...laid.filter(({ kind }) => WORK.includes(kind)).map(({ id }) => id)];
    }
    return exits;
  };
  const all = [{ kind: "agent", sets: ["log"], dice: 0 }, ...body, { kind: "human", sets: [], dice: body.length * 7 }];
  const exits = lay(all, [], [], []);
  for (const exit of exits) exit("done");
  table.done = { id: "done", kind: "end", place: [] };
  table.rejected = { id: "rejected", kind: "end", place: [] };
  return table;
}

const parity = (rest) => `size(vars.log) % 2 == ${rest}`;

function setOf({ kind, sets, rank }) {
  const token = kind === "human" ? "output.comment" : "output";
  const writes = {
    log: `{{ vars.log + [${token}] }}`,
    total: `{{ vars.total + size(${token}) }}`,
    peak: rank,
    pick: `{{ ${token} }}`,
    last: `{{ ${token} }}`,
  };
  return Object.fromEntries(sets.map((name) => [name, writes[name]]));
}

function nodeOf(node) {
  const { id, kind, next, yes, back, returns, wait, onConflict } = node;
  switch (kind) {
    case "agent":
      return { type: "agent", prompt: "Go", set: setOf(node), next };
    case "reader":
      return { type: "agent", reads: [], prompt: "Read {{ vars.last }}", set: setOf(node), next };
    case "read":
    case "write":
      return { type: "tool", tool: kind, set: setOf(node), next };
    case "human": {
      const decisions = { ok: next, revise: { back, then: returns ? "return" : "redo" }, reject: "rejected" };
      return { type: "human", assignees: ["ann"], set: setOf(node), decisions };
    }
    case "choice":
      return { type: "choice", next: [{ when: parity(0), to: yes }, next] };
    case "loop":
      return { type: "choice", next: [{ when: `visits.${id} % 2 == 1`, to: yes }, next] };
    case "split": {
      const branches = node.branches.map(({ name, when, to }) => [
        name,
        when === null ? to : { when: parity(when), to },
      ]);
      return { type: "split", branches: Object.fromEntries(branches), join: node.join };
    }
    case "join":
      return { type: "join", wait, onConflict, next };
    default:
      return { type: "end", result: { vars: "{{ vars }}", nodes: "{{ nodes }}" } };
  }
}

export function definitionOf(table, historyTokens) {
  const nodes = Object.fromEntries(Object.values(table).map((node) => [node.id, nodeOf(node)]));
  return { name: "generated", vars: VARS, context: { historyTokens }, nodes };
}
