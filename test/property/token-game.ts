/**
 * Soundness by brute force, from the design alone. A token is a node and the branches that it is inside. A split makes
 * a token for each branch that starts, a join takes them in, and an end takes every token away.
 */

const MOST_MARKINGS = 20_000;

function subsetsOf(branches) {
  const add = (sets, [name, branch]) => {
    const started = sets.map((set) => [...set, [name, branch.to ?? branch]]);
    return branch.when ? [...sets, ...started] : started;
  };
  return Object.entries(branches).reduce(add, [[]]);
}

const startsWith = (inside, outer) => outer.every((frame, at) => inside[at]?.join("/") === frame.join("/"));

/**
 * The markings after one token has moved, or the text of a fault. A frame is `[split, branch, how many must arrive]`.
 */
function movesOf(nodes, token, others) {
  const { at, inside, fired } = token;
  const node = nodes[at];
  if (node.type === "end") return [[]];
  if (node.type === "split") {
    if (inside.some(([split]) => split === at)) return `"${at}" opens inside its own region`;
    const { wait = "all" } = nodes[node.join];
    return subsetsOf(node.branches).map((started) => {
      if (started.length === 0) return [...others, { at: node.join, inside, fired: true }];
      const need = { all: started.length, any: 1 }[wait] ?? wait;
      return [...others, ...started.map(([name, to]) => ({ at: to, inside: [...inside, [at, name, need]] }))];
    });
  }
  if (node.type !== "join" || fired) return node.next.map((edge) => [...others, { at: edge.to, inside }]);

  const [split, , need] = inside.at(-1) ?? [];
  if (nodes[split]?.join !== at) return `"${at}" is reached from outside its branches`;
  const outer = inside.slice(0, -1);
  const region = others.filter((other) => startsWith(other.inside, outer) && other.inside[outer.length]?.[0] === split);
  if (1 + region.filter((other) => other.at === at && !other.fired).length < need) return [];
  return [[...others.filter((other) => !region.includes(other)), { at, inside: outer, fired: true }]];
}

/** Why a graph is unsound, or undefined if it is sound. */
export function faultOf(nodes) {
  const keyOf = (marking) =>
    marking
      .map((token) => JSON.stringify(token))
      .sort()
      .join();
  const start = [{ at: Object.keys(nodes)[0], inside: [] }];
  const markings = new Map([[keyOf(start), start]]);
  const sources = new Map();
  const visited = new Set();
  for (const [key, marking] of markings) {
    if (markings.size > MOST_MARKINGS) return "the tokens multiply";
    const working = marking.filter(({ at }) => !["join", "end"].includes(nodes[at].type)).map(({ at }) => at);
    if (new Set(working).size < working.length) return "a node runs twice at once";
    for (const token of marking) {
      visited.add(token.at);
      const moves = movesOf(
        nodes,
        token,
        marking.filter((other) => other !== token),
      );
      if (typeof moves === "string") return moves;
      for (const next of moves) {
        const nextKey = keyOf(next);
        if (!markings.has(nextKey)) markings.set(nextKey, next);
        sources.set(nextKey, [...(sources.get(nextKey) ?? []), key]);
      }
    }
  }
  const finishing = new Set([keyOf([])]);
  for (const key of finishing) for (const source of sources.get(key) ?? []) finishing.add(source);
  const stuck = [...markings.keys()].find((key) => !finishing.has(key));
  if (stuck) return `no end can be reached from ${stuck}`;
  const dead = Object.keys(nodes).find((id) => !visited.has(id));
  return dead && `"${dead}" never runs`;
}
