import fc from "fast-check";
import { expect, test } from "vitest";
import { CASES, PARAMETERS, TIMEOUT_MS } from "../property/settings.ts";
import { filledIn, flowIf, flows, imported, model, nodes, openTasks, problemsOf, STRUCTURE, start } from "./models.ts";

const problemsIn = async (...parts) => problemsOf(filledIn(await imported(model(parts))));
const ENDS = nodes({ start: "s", end: "e" });

test.each([
  ["a choice into a parallel join", { xor: "x", and: "j", task: "a b" }, "s>x>a>j>e x>b>j"],
  ["a split into a merge", { and: "f", xor: "m", task: "a b c" }, "s>f>a>m>c>e f>b>m"],
  ["two branches that merge before their join", { and: "f j", xor: "m", task: "a b" }, "s>f>a>m>j>e f>b>m f>j"],
  ["two branches into one end", { and: "f", task: "a b" }, "s>f>a>e f>b>e"],
  ["a branch that may end before the join", { and: "f j", xor: "x", task: "a", end: "e2" }, "s>f>a>j>e f>x>j x>e2"],
  [
    "a choice whose ways each have a flow into the join",
    { and: "f j", xor: "x", task: "a b" },
    "s>f>x>a>j>e x>b>j f>j",
  ],
  ["a loop out of a branch", { and: "f j", xor: "x", task: "a b" }, "s>a>f>b>j>e f>x>j x>a"],
  ["a task that nothing leads to", { task: "a" }, "s>e a>e"],
  ["a merge that nothing leads to", { xor: "m" }, "s>e m>e"],
  ["a loop with no way out", { xor: "x m n" }, "s>x>e x>m>n>m"],
])("%s is kept, and the checker finds it", async (_name, kinds, chains) => {
  const problems = await problemsIn(ENDS, nodes(kinds), flows(chains));
  expect(problems).not.toEqual([]);
  for (const problem of problems) expect(problem).toMatch(STRUCTURE);
});

test("so is a parallel join after an inclusive split", async () => {
  const ways = [flowIf("p", "f", "a", "p"), flowIf("q", "f", "b", "q")];
  const problems = await problemsIn(ENDS, nodes({ or: "f", and: "j", task: "a b" }), ...ways, flows("s>f a>j>e b>j"));
  expect(problems).toEqual(["nodes.j is a join that no split names"]);
});

test.each([
  ["two splits with one join", { and: "f g j", task: "a b c" }, "s>f>a>j>e f>g>b>j g>c>j"],
  ["one split with two joins", { and: "f j k", task: "a b c" }, "s>f>a>j>k>e f>b>j f>c>k"],
  ["a gateway that joins and splits", { and: "f m j", task: "a b c d" }, "s>f>a>m>c>j>e f>b>m>d>j"],
  ["a task that splits", { and: "j", task: "a b c" }, "s>a>b>j>e a>c>j"],
  ["an end that a branch shares with a way round the split", { xor: "x", and: "f", task: "a b" }, "s>x>e x>f>a>e f>b"],
  ["an inclusive join after a choice", { and: "f j", xor: "x", or: "m", task: "a b" }, "s>f>x>a>m>j>e x>b>m f>j"],
])("%s passes", async (_name, kinds, chains) => {
  expect(await problemsIn(ENDS, nodes(kinds), flows(chains))).toEqual([]);
});

test("a flow to nothing is listed, and leaves a blank", async () => {
  const result = await imported(model([nodes({ start: "s", task: "a" }), flows("s>a>missing")]));
  expect(result.listed).toMatchObject([{ type: "sequenceFlow" }]);
  expect(problemsOf(filledIn(result))).toEqual([
    "nodes.loose_end.next is a blank to fill in: the node that this leads to",
  ]);
});

/** A sound, nested model, in which a person makes each choice. */
function nested(pick) {
  const [kinds, edges] = [{}, []];
  const add = (kind, ...sources) => {
    const id = `n${Object.keys(kinds).length}`;
    kinds[id] = kind;
    for (const from of sources) edges.push({ from, to: id });
    return id;
  };
  const block = (from, depth) => {
    const shape = depth === 0 ? 0 : pick(5);
    if (shape === 0) return add("task", from);
    if (shape === 1) return block(block(from, depth - 1), depth - 1);
    if (shape === 2) {
      const merge = add("xor", from);
      const test = add("xor", add("task", block(merge, depth - 1)));
      edges.push({ from: test, to: merge });
      return test;
    }
    const fork = shape === 3 ? add("and", from) : add("xor", add("task", from));
    return add(kinds[fork], ...Array.from({ length: 2 + pick(2) }, () => block(fork, depth - 1)));
  };
  const first = add("start");
  const fork = pick(3) === 0 ? add("and", first) : undefined;
  for (const from of fork ? [fork, fork] : [first]) add("end", block(from, 2));
  return { kinds, edges };
}

/** BPMN's own rules. A marking is a sorted list of the flows that hold a token. */
function movesOf({ kinds, edges }, marking) {
  const flowsWith = (side, id) => edges.flatMap((edge, at) => (edge[side] === id ? at : []));
  return [...new Set(marking)].flatMap((token) => {
    const node = edges[token].to;
    const taken = kinds[node] === "and" ? flowsWith("to", node) : [token];
    if (!taken.every((one) => marking.includes(one))) return [];
    const rest = marking.filter((one, at) => !taken.includes(one) || marking.indexOf(one) !== at);
    const out = flowsWith("from", node);
    const ways = kinds[node] === "xor" ? out.map((one) => [one]) : [out];
    return ways.map((given) => ({ node, given, marking: [...rest, ...given].sort() }));
  });
}

function isSound(net) {
  const states = new Map([["0", [0]]]);
  const [sources, fired] = [new Map(), new Set(["n0"])];
  for (const [key, marking] of states) {
    if (new Set(marking).size < marking.length) return false;
    for (const move of movesOf(net, marking)) {
      fired.add(move.node);
      states.set(move.marking.join(), move.marking);
      sources.set(move.marking.join(), [...(sources.get(move.marking.join()) ?? []), key]);
    }
  }
  const ending = new Set([""]);
  for (const key of ending) for (const source of sources.get(key) ?? []) ending.add(source);
  return ending.size === states.size && states.has("") && fired.size === Object.keys(net.kinds).length;
}

/** At every step, the open tasks are those that BPMN enables. */
async function playBoth(net, definitions, pick) {
  const instance = await start(definitions);
  let [marking, decision] = [[0], undefined];
  for (let turn = 0; turn < 12; turn++) {
    const isAutomatic = ({ node, given }) =>
      net.kinds[node] !== "task" &&
      (net.kinds[node] !== "xor" ||
        net.edges.filter(({ from }) => from === node).length === 1 ||
        decision === `way${given[0]}`);
    const automatic = () => movesOf(net, marking).find(isAutomatic);
    for (let move = automatic(); move; move = automatic()) marking = move.marking;
    const moves = movesOf(net, marking);
    expect(openTasks(instance)).toEqual(moves.map(({ node }) => node).sort());
    expect(instance.status().status === "completed").toBe(marking.length === 0);
    if (moves.length === 0) return;
    const move = moves[pick(moves.length)];
    const { decisions } = instance.task(move.node);
    [marking, decision] = [move.marking, decisions[pick(decisions.length)]];
    await instance.decide(move.node, decision, "ann");
  }
}

test(
  "nested models pass; a changed one passes only if it is sound; what passes runs as BPMN says",
  async () => {
    const seen = { unsound: 0, changedAndRun: 0 };
    const property = fc.asyncProperty(fc.infiniteStream(fc.noBias(fc.nat(9999))), async (numbers) => {
      const pick = (count) => numbers.next().value % count;
      const net = nested(pick);
      const { kinds, edges } = net;
      const [ids, changes] = [Object.keys(kinds).slice(1), pick(3)];
      for (let change = 0; change < changes; change++) {
        const [id, how] = [ids[pick(ids.length)], pick(3)];
        if (how === 0) kinds[id] = { and: "xor", xor: "and" }[kinds[id]] ?? kinds[id];
        else if (how === 1) edges[pick(edges.length)].to = id;
        else if (kinds[id] !== "end") edges.push({ from: id, to: ids[pick(ids.length)] });
      }
      const xml = model([
        ...Object.entries(kinds).map(([id, kind]) => nodes({ [kind]: id })),
        ...edges.map(
          ({ from, to }, at) => `<sequenceFlow id="f${at}" name="way${at}" sourceRef="${from}" targetRef="${to}"/>`,
        ),
      ]);
      const result = await imported(xml);
      const problems = problemsOf(filledIn(result));
      expect(result.listed, xml).toEqual([]);
      if (changes === 0) expect(problems, xml).toEqual([]);
      for (const problem of problems) expect(problem, xml).toMatch(STRUCTURE);
      if (problems.length > 0) return void seen.unsound++;
      expect(isSound(net), xml).toBe(true);
      if (result.definitions[0].yaml.includes("TODO(")) return;
      await playBoth(net, filledIn(result), pick);
      if (changes > 0) seen.changedAndRun++;
    });
    await fc.assert(property, { endOnFailure: true, ...PARAMETERS, numRuns: Math.ceil(CASES / 12) });
    expect(Math.min(seen.unsound, seen.changedAndRun)).toBeGreaterThan(10);
  },
  TIMEOUT_MS,
);
