/** Where a process's nodes and arcs go, from top to bottom. */
import { Graph, layout, type Point } from "@dagrejs/dagre";

export type Size = { width: number; height: number };
export type Arc = { from: string; to: string; back: boolean; label: string };

export interface Layout extends Size {
  /** By their centres. */
  nodes: Map<string, Point & Size>;
  arcs: (Arc & { path: string; labelAt: Point | undefined })[];
}

const LABEL = { font: 11, padding: 14, height: 18 };
const ARROW = 7;

/** About how wide a text is, in pixels. A Chinese character is a square. */
export function widthOf(text: string, fontPixels: number): number {
  return Math.ceil([...text].reduce((sum, letter) => sum + (letter > "\u2e7f" ? 1 : 0.56), 0) * fontPixels);
}

function labelSize(label: string): Size {
  return label ? { width: widthOf(label, LABEL.font) + LABEL.padding, height: LABEL.height } : { width: 0, height: 0 };
}

/** Leaves and reaches each point upright, so that arcs bend smoothly. */
function curveThrough(points: Point[]): string {
  const steps = points.map(({ x, y }, at) => {
    const last = points[at - 1];
    const middle = last && (last.y + y) / 2;
    if (!last) return `M${x},${y}`;
    return last.x === x ? `V${y}` : `C${last.x},${middle} ${x},${middle} ${x},${y}`;
  });
  return steps.join(" ");
}

/** Where an arc meets a node: on its top or bottom edge, and nearer the corner for an arc that goes back. */
function port(node: Point & Size, towards: Point, back: boolean): Point {
  const reach = node.width / 2 - 18;
  const aside = Math.max(-reach, Math.min(reach, (towards.x - node.x) * (back ? 1 : 0.55)));
  return { x: node.x + aside, y: node.y + (Math.sign(towards.y - node.y) * node.height) / 2 };
}

export function arrange(sizes: [string, Size][], arcs: Arc[]): Layout {
  const graph = new Graph({ multigraph: true }).setGraph({
    nodesep: 22,
    edgesep: 18,
    ranksep: 36,
    marginx: 14,
    marginy: 14,
  });
  for (const [id, size] of sizes) graph.setNode(id, { ...size });
  // An arc that goes back is laid out as if it went forward, so that it does not upset the order of the nodes.
  const ends = ({ from, to, back }: Arc): [string, string] => (back ? [to, from] : [from, to]);
  for (const [at, arc] of arcs.entries())
    graph.setEdge(...ends(arc), { ...labelSize(arc.label), labelpos: "c", weight: arc.back ? 1 : 4 }, String(at));
  layout(graph);

  const nodes = new Map<string, Point & Size>(sizes.map(([id]) => [id, graph.node(id)]));
  const placed = arcs.map((arc, at) => {
    const { points, x, y } = graph.edge(...ends(arc), String(at)) as Point & { points: Point[] };
    const [from, to] = [graph.node(arc.from), graph.node(arc.to)];
    const labelAt = arc.label ? { x, y } : undefined;
    if (arc.from === arc.to) {
      const side = from.x + from.width / 2;
      return { ...arc, labelAt, path: `M${side},${from.y - 10} c34,-14 34,34 0,20` };
    }
    const between = (arc.back ? points.toReversed() : points).slice(1, -1);
    const [first = to, last = from] = [between[0], between.at(-1)];
    const tip = port(to, last, arc.back);
    const shaft = { x: tip.x, y: tip.y + Math.sign(last.y - to.y) * ARROW };
    return { ...arc, labelAt, path: curveThrough([port(from, first, arc.back), ...between, shaft, tip]) };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, nodes, arcs: placed };
}
