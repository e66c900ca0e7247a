/**
 * The model's whole idea of an instance: a tree of the visits on the live path. It has no snapshots. A context is
 * worked out by playing the tree from the top, and a send-back cuts the tree.
 *
 * A thread is `{ name, label, split, steps, next }`, where `split` is the step that started it.
 * A step is `{ visit, node, thread, done, output }`, and a split's also has `threads`.
 */

const INITIAL = { log: [], total: 0, peak: 0, pick: "", last: "" };

/** Every step from these on, with those of the branches inside them. */
export function stepsWithin(steps, withLosers = false) {
  return steps.flatMap((step) => [
    step,
    ...(step.threads ?? [])
      .filter(({ lost }) => withLosers || !lost)
      .flatMap((thread) => stepsWithin(thread.steps, withLosers)),
  ]);
}

export function winnersOf(split) {
  return split.threads.filter(({ lost }) => !lost);
}

/** The split whose region a thread has open, or is joining. */
export function openSplit(thread) {
  const step = thread.steps.findLast(({ done }) => done);
  return step?.threads ? step : undefined;
}

/** Takes a step and all that followed from it out of the tree, and gives what was taken. */
export function cut(step) {
  const { thread } = step;
  const taken = thread.steps.splice(thread.steps.indexOf(step));
  Object.assign(thread, { next: step.node.id, repeats: undefined });
  for (let split = thread.split; split; split = split.thread.split) {
    taken.push(...split.thread.steps.splice(split.thread.steps.indexOf(split) + 1));
    Object.assign(split.thread, { next: split.node.join, repeats: undefined });
  }
  return stepsWithin(taken, true);
}

/** What a thread sees before one of its steps, or after all that are done. `behind` lists the steps that led there. */
export function contextOf(thread, before) {
  const { split } = thread;
  const start = split
    ? after(contextOf(split.thread, split), split)
    : { vars: INITIAL, nodes: {}, previous: null, behind: [], written: [] };
  return play(start, thread, before);
}

function play(start, { steps }, before) {
  const played = before ? steps.slice(0, steps.indexOf(before)) : steps;
  return played.filter(({ done }) => done).reduce(after, start);
}

function after(context, step) {
  const { node, output } = step;
  const passed = { ...context, behind: [...context.behind, step] };
  if (node.kind === "join") return joined(context, step);
  if (!node.sets) return passed;
  const token = output.comment ?? output;
  const { log, total } = context.vars;
  const writes = { log: [...log, token], total: total + token.length, peak: node.rank, pick: token, last: token };
  const vars = { ...context.vars, ...Object.fromEntries(node.sets.map((name) => [name, writes[name]])) };
  return {
    ...passed,
    vars,
    nodes: { ...context.nodes, [node.id]: output },
    previous: node.id,
    written: [...context.written, ...node.sets],
  };
}

function joined(context, step) {
  const { vars: before, behind } = context;
  const threads = winnersOf(behind.at(-1));
  const ends = threads.map((thread) =>
    play({ ...context, nodes: {}, previous: null, behind: [], written: [] }, thread),
  );
  const changes = (name) => ends.filter(({ written }) => written.includes(name)).map(({ vars }) => vars[name]);
  const [peaks, lasts] = [changes("peak"), changes("last")];
  const isDeferred = lasts.length > 1 && !step.resolved;
  const merged = ends.flatMap(({ written }) => written).filter((name) => name !== "last" || !isDeferred);
  const output = Object.fromEntries(threads.map(({ name }, at) => [name, ends[at].nodes[ends[at].previous] ?? null]));
  return {
    vars: {
      log: [...before.log, ...ends.flatMap(({ vars }) => vars.log.slice(before.log.length))],
      total: changes("total").reduce((sum, value) => sum + value - before.total, before.total),
      peak: peaks.length > 0 ? Math.max(...peaks) : before.peak,
      pick: changes("pick")[0] ?? before.pick,
      last: lasts.length === 1 ? lasts[0] : (step.resolved ?? before.last),
    },
    nodes: Object.assign({}, context.nodes, ...ends.map(({ nodes }) => nodes), { [step.node.id]: output }),
    previous: step.node.id,
    written: [...context.written, ...merged],
    behind: [...behind, ...ends.flatMap((end) => end.behind), step],
  };
}

export function runBeside(a, b) {
  return a.place.some(([split, name]) => b.place.some((other) => other[0] === split && other[1] !== name));
}
