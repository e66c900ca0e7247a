/**
 * Which real instances would have gone another way under a changed definition.
 *
 * Each one is replayed twice, through its own version and through the changed one, and the two replays are compared. So
 * what differs is due to the change, and not to the replay. An instance whose own version does not repeat what really
 * happened is reported as such, and not judged.
 */
import { canonicalJson, isEqual, type Json } from "../../../workflows/contract/json.ts";
import { counted, excerpt, listed } from "../../../workflows/contract/text.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import type { Fakes } from "../simulator/fakes.ts";
import type { Recording } from "./recording.ts";
import { type Course, courseIn, replay } from "./replay.ts";

export interface Backtested {
  id: string;
  verdict: "same" | "changed" | "unrepeatable";
  /** In sentences. For an instance that is `unrepeatable`, how the replay of its own version has differed. */
  differences: string[];
  before: Course;
  after: Course;
}

export async function backtestOne(
  stage: Fakes,
  recording: Recording,
  own: Definition,
  changed: Definition,
): Promise<Backtested> {
  const [before, after] = [await replay(stage, own, recording), await replay(stage, changed, recording)];
  const real = { ...before, ...courseIn(recording.events), obstacles: [] };
  const { id } = recording;
  if (real.status !== before.status || !isEqual(real.path.toSorted(), before.path.toSorted()))
    return { id, verdict: "unrepeatable", differences: differencesOf(real, before), before, after };
  const differences = differencesOf(before, after);
  return { id, verdict: differences.length > 0 ? "changed" : "same", differences, before, after };
}

function differencesOf(before: Course, after: Course): string[] {
  const brief = (value: Json): string => excerpt(JSON.stringify(value), 120);
  const ending = ({ status, error }: Course): string => (error ? `${status} with ${error}` : status);
  const parting = before.path.findIndex((node, at) => node !== after.path[at]);
  const from = parting < 0 ? before.path.length : parting;
  const rest = ({ path }: Course): string => listed(path.slice(from), 6) || "nothing";
  const isSamePath = isEqual(before.path, after.path);
  const calls = paired(before.calls, after.calls).map(
    ([old, now]) =>
      `${now.node} calls ${now.name} with ${brief(now.args)}, where it was ${old.name === now.name ? "" : `${old.name} with `}${brief(old.args)}`,
  );
  const asked = paired(before.asked, after.asked).map(
    ([old, now]) => `${now.node} asks ${listed(now.assignees)}, where it was ${listed(old.assignees)}`,
  );
  const askedAt = ({ asked: all }: Course, node: string): number => all.filter((one) => one.node === node).length;
  const nodes = isSamePath ? [...new Set(after.path)] : [];
  const callsAt = ({ calls: all }: Course, node: string): number => all.filter((one) => one.node === node).length;
  const otherCounts = nodes
    .filter((node) => callsAt(after, node) !== callsAt(before, node))
    .map((node) => `${node} makes ${counted(callsAt(after, node), "call")}, where it was ${callsAt(before, node)}`);
  const isSameEnding = ending(before) === ending(after);
  return [
    ...(isSamePath
      ? []
      : [
          `${from > 0 ? `after ${before.path[from - 1]}` : "first"} comes ${rest(after)}, where it was ${rest(before)}`,
        ]),
    ...nodes.flatMap((node) => (askedAt(after, node) > askedAt(before, node) ? `${node} needs a person` : [])),
    ...asked,
    ...calls,
    ...otherCounts,
    ...after.obstacles.filter((one) => !before.obstacles.includes(one)),
    ...(isSameEnding ? [] : [`it is ${ending(after)}, where it was ${ending(before)}`]),
    ...(isSameEnding && !isEqual(before.result, after.result)
      ? [`its result is ${brief(after.result)}, where it was ${brief(before.result)}`]
      : []),
  ];
}

/** Each node's first with its first, and so on, wherever the two differ. */
function paired<Item extends { node: string }>(before: Item[], after: Item[]): [Item, Item][] {
  const left = new Map<string, Item[]>();
  for (const item of before.toReversed()) left.set(item.node, [...(left.get(item.node) ?? []), item]);
  return after.flatMap((now): [Item, Item][] => {
    const old = left.get(now.node)?.pop();
    return old && canonicalJson(old) !== canonicalJson(now) ? [[old, now]] : [];
  });
}
