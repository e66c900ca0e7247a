import { stringify } from "yaml";
import { definitionFrom } from "../client/testing/simulator/simulate.ts";
import type { WholeSource } from "../workflows/definition/schema.ts";
import { median, type Row, RUNS, timed } from "./measure.ts";

/** Blocks of five: an agent, a split of two branches, and a join that may send work back. `tag` defeats the caches. */
function definitionOf(size: number, tag: number): string {
  const nodes: WholeSource["nodes"] = {};
  const blocks = size / 5 - 1;
  for (let n = 0; n < blocks; n++) {
    const [a, l, r, j] = [..."alrj"].map((letter) => `${letter}${tag}_${n}`) as [string, string, string, string];
    const output = { type: "object", properties: { [a]: { type: "number" } } };
    nodes[a] = { type: "agent", prompt: `Step {{ visits.${a} }}`, output, next: `s${n}` };
    nodes[`s${n}`] = { type: "split", branches: { l, r }, join: j };
    nodes[l] = { type: "tool", tool: "t", args: { x: `{{ nodes.${a}.${a} }}` }, next: j };
    nodes[r] = { type: "human", assignees: ["ann"], decisions: { ok: j, redo: { back: a } } };
    nodes[j] = {
      type: "join",
      next: [{ when: `nodes.${l} == null`, back: a }, n + 1 < blocks ? `a${tag}_${n + 1}` : "c0"],
    };
  }
  for (let n = 0; n < 4; n++) nodes[`c${n}`] = { type: "choice", next: `c${n + 1}` };
  return stringify({ name: "large", nodes: { ...nodes, c4: { type: "end" } } });
}

export async function checker(): Promise<Row[]> {
  const timeOf = async (size: number): Promise<number> => {
    const times: number[] = [];
    for (let run = 0; run < RUNS; run++) {
      const text = definitionOf(size, size + run);
      times.push(await timed(() => definitionFrom(text)));
    }
    return median(times);
  };
  const [large, small] = [await timeOf(2000), await timeOf(200)];
  return [
    {
      what: "parse and check 2,000 nodes of YAML",
      measured: `${large.toFixed(0)} ms`,
      baseline: `${small.toFixed(0)} ms for 200`,
      ratio: large / small,
      goal: [0, 15],
    },
  ];
}
