import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../workflows/contract/limits.ts";
import { parseDefinition } from "../../workflows/definition/checker/parse.ts";
import { blocks, definitionOf, tableOf } from "./processes.ts";
import { CASES, PARAMETERS, Tally, TIMEOUT_MS } from "./settings.ts";
import { faultOf } from "./token-game.ts";

const OPEN = "input.x";
const options = { timeout: TIMEOUT_MS };

function problemsOf(definition) {
  return parseDefinition(definition, { limits: DEFAULT_LIMITS }).problems ?? [];
}

function routeTo(targets) {
  return targets.map((to, at) => (at < targets.length - 1 ? { when: OPEN, to } : { to }));
}

/** Up to two pairs of a split and a join among a few plain nodes, with every edge drawn at random. */
const wiredAtRandom = fc
  .record({ pairs: fc.nat(2), plain: fc.nat(2), dice: fc.infiniteStream(fc.nat(9999)) })
  .map(({ pairs, plain, dice }) => {
    const roll = (sides) => dice.next().value % sides;
    const named = (prefix, length) => Array.from({ length }, (_, at) => `${prefix}${at}`);
    const ids = [...named("s", pairs), ...named("c", plain), ...named("j", pairs), "end"];
    // Most edges lead onwards, or hardly any graph would be sound.
    const target = (from) => (roll(5) === 0 ? ids[roll(ids.length)] : ids[from + 1 + roll(ids.length - from - 1)]);
    const branch = (from) => (roll(3) === 0 ? { when: OPEN, to: target(from) } : target(from));
    const nodeOf = (id, at) => {
      if (id === "end") return { type: "end" };
      if (id[0] === "s") return { type: "split", branches: { a: branch(at), b: branch(at) }, join: `j${id[1]}` };
      const next = routeTo(roll(2) ? [target(at)] : [target(at), target(at)]);
      return id[0] === "c" ? { type: "choice", next } : { type: "join", wait: ["all", "any", 2][roll(3)], next };
    };
    return Object.fromEntries(ids.map((id, at) => [id, nodeOf(id, at)]));
  });

/** The bare shape of a well-nested process. */
function shapeOf(body) {
  const nodeOf = ({ kind, next, yes, wait, branches, join }) => {
    if (kind === "end") return { type: "end" };
    if (kind === "join") return { type: "join", wait, next: routeTo([next]) };
    if (kind !== "split") return { type: "choice", next: routeTo(yes ? [yes, next] : [next]) };
    const named = branches.map(({ name, when, to }) => [name, when === null ? to : { when: OPEN, to }]);
    return { type: "split", branches: Object.fromEntries(named), join };
  };
  const { rejected, ...table } = tableOf(body);
  return Object.fromEntries(Object.values(table).map((node) => [node.id, nodeOf(node)]));
}

/** A well-nested graph with one edge added or moved: the faults that lie closest to being sound. */
const rewired = fc
  .tuple(
    blocks.map(shapeOf).filter((nodes) => Object.keys(nodes).length <= 13),
    fc.nat(),
    fc.nat(),
    fc.boolean(),
  )
  .map(([shape, from, to, keeps]) => {
    const nodes = structuredClone(shape);
    const ids = Object.keys(nodes);
    const [node, target] = [nodes[ids[from % (ids.length - 1)]], ids[to % ids.length]];
    if (node.type === "split") node.branches[keeps ? "d" : "a"] = target;
    else node.next = routeTo([target, ...(keeps ? node.next.map((edge) => edge.to) : [])]);
    return nodes;
  });

test.each([
  ["wired at random", wiredAtRandom],
  ["one edge away from well-nested", rewired],
])("of graphs %s, whatever the checker accepts is sound", options, (_name, graphs) => {
  const tally = new Tally();
  const property = fc.property(fc.noBias(graphs), (nodes) => {
    const isParallel = Object.values(nodes).some(({ type }) => type === "split");
    if (problemsOf({ name: "p", nodes }).length === 0) {
      expect(faultOf(nodes)).toBeUndefined();
      tally.add(isParallel ? "accepted, with a split" : "accepted");
    } else if (tally.missing(["refused and unsound"]).length > 0 && faultOf(nodes)) tally.add("refused and unsound");
  });
  fc.assert(property, PARAMETERS);
  expect(tally.missing(["accepted", "accepted, with a split", "refused and unsound"])).toEqual([]);
});

test("every well-nested process is accepted", options, () => {
  const property = fc.property(fc.noBias(blocks), (body) => {
    expect(problemsOf(definitionOf(tableOf(body), 2000))).toEqual([]);
  });
  fc.assert(property, { ...PARAMETERS, numRuns: Math.ceil(CASES / 4) });
});
