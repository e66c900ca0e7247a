/** What the graph shows of a process and of an instance. Its nodes are buttons, in the order of the definition. */
import { Check, X } from "lucide-react";
import { lazy, type ReactNode, Suspense } from "react";
import type { ProcessView } from "../../server/read-models/shapes.ts";
import { type Phrase, t } from "../language/language.ts";
import { conditionText, decisionName, nodeIn, nodeName } from "../language/names.ts";
import { objectIn } from "../parts/json-schema.ts";
import { Loading } from "../parts/states.tsx";
import type { CanvasArc } from "./canvas.tsx";
import { type Arc, type Size, widthOf } from "./layout.ts";
import { nodeTypeOf } from "./node-types.ts";

/** React Flow is large, and the inbox does not need it. */
const Canvas = lazy(async () => ({ default: (await import("./canvas.tsx")).Canvas }));

/** Beyond this the nodes are only listed: laying them out would hold up the page. */
const MOST_NODES = 300;
const SIZES = { step: { least: 156, most: 230, height: 46 }, small: { least: 96, most: 180, height: 30 } };

export type NodeState = "done" | "running" | "waiting" | "paused" | "failed" | "cancelled" | "abandoned";

export const STATE_NAMES: Record<NodeState, Phrase> = {
  done: "Done",
  running: "Running",
  waiting: "Waiting",
  paused: "Paused",
  failed: "Failed",
  cancelled: "Cancelled",
  abandoned: "Superseded",
};

/** What an instance has done on the graph. Arcs are named by `arcKey`. */
export interface Trace {
  nodes: Map<string, { state: NodeState; visits: number; title?: string | undefined }>;
  /** The node of its latest visit. */
  latest?: string;
  taken: Map<string, "live" | "abandoned">;
  sentBack: Map<string, { from: string; to: string }>;
}

export function arcKey(from: string, to: string): string {
  return `${from} ${to}`;
}

function arcLabel({ kind, label }: ProcessView["arcs"][number], isDecision: boolean): string {
  if (kind === "branch") return "";
  const [name = "", ...condition] = label.split(": ");
  if (name === "onError" || name === "onTimeout") return t(name === "onError" ? "on error" : "on timeout");
  return isDecision ? [decisionName(name), ...condition.map(conditionText)].join(": ") : conditionText(label);
}

/** Arcs between the same two nodes are drawn as one. A send-back that the definition does not declare is added. */
function arcsOf(process: ProcessView, trace: Trace | undefined): Arc[] {
  const arcs = new Map<string, Arc>();
  for (const arc of process.arcs) {
    const { from, to } = arc;
    const key = `${arcKey(from, to)} ${arc.kind === "back"}`;
    const labels = [arcs.get(key)?.label, arcLabel(arc, nodeIn(process, from).type === "human")];
    arcs.set(key, { from, to, back: arc.kind === "back", label: labels.filter(Boolean).join(" / ") });
  }
  for (const [key, ends] of trace?.sentBack ?? [])
    if (!arcs.has(`${key} true`)) arcs.set(`${key} true`, { ...ends, back: true, label: t("Sent back") });
  return [...arcs.values()];
}

function stateOf({ from, to, back }: Arc, trace: Trace | undefined): CanvasArc["state"] {
  if (back) return trace?.sentBack.has(arcKey(from, to)) ? "used" : "unused";
  return trace?.taken.get(arcKey(from, to)) ?? "unused";
}

interface GraphProps {
  process: ProcessView;
  trace?: Trace;
  chosen: string | undefined;
  onChoose(node: string): void;
}

export function Graph(props: GraphProps): ReactNode {
  const { process, trace } = props;
  const ids = Object.keys(objectIn(process.definition.nodes));
  const buttonOf = (id: string): ReactNode => <NodeButton key={id} id={id} {...props} />;
  if (ids.length > MOST_NODES) return <div className="graph listed">{ids.map(buttonOf)}</div>;
  return (
    <div className={trace ? "graph traced" : "graph"}>
      <Suspense fallback={<Loading />}>
        <Canvas
          focus={props.chosen ?? trace?.latest ?? process.start}
          nodes={ids.map((id) => ({ id, size: sizeOf(props, id), content: buttonOf(id) }))}
          arcs={arcsOf(process, trace).map((arc) => ({ ...arc, state: stateOf(arc, trace) }))}
        />
      </Suspense>
    </div>
  );
}

function isSmall(process: ProcessView, id: string): boolean {
  const { type } = nodeIn(process, id);
  return type === "end" || nodeTypeOf(type).onlyRoutes === true;
}

/** A title with values in it is known only once a visit has worked them out. */
function nameOf({ process, trace }: Pick<GraphProps, "process" | "trace">, id: string): string {
  return trace?.nodes.get(id)?.title ?? nodeName(process, id);
}

function sizeOf({ process, trace }: GraphProps, id: string): Size {
  const { least, most, height } = isSmall(process, id) ? SIZES.small : SIZES.step;
  const caption = isSmall(process, id) ? "" : `${t(nodeTypeOf(nodeIn(process, id).type).name)} · ${t("Waiting")}`;
  const text = Math.max(widthOf(nameOf({ process, trace }, id), 13), widthOf(caption, 11));
  return { width: Math.min(Math.max(text + 66, least), most), height };
}

function NodeButton({ id, process, trace, chosen, onChoose }: GraphProps & { id: string }): ReactNode {
  const type = nodeTypeOf(nodeIn(process, id).type);
  const { state, visits = 0 } = trace?.nodes.get(id) ?? {};
  const small = isSmall(process, id);
  const Icon = (state === "done" && !small && Check) || (state === "failed" && X) || type.icon;
  return (
    <button
      type="button"
      className={`node ${small ? "small" : ""} ${state ?? "unvisited"}`}
      title={nameOf({ process, trace }, id)}
      aria-pressed={id === chosen}
      disabled={trace && !state}
      onClick={() => onChoose(id)}
    >
      <i>
        <Icon />
      </i>
      <span>
        <b>{nameOf({ process, trace }, id)}</b>
        <small className={small ? "unseen" : undefined}>
          {t(type.name)}
          {state && <span className={state === "done" ? "unseen" : undefined}> · {t(STATE_NAMES[state])}</span>}
        </small>
      </span>
      {visits > 1 && <em>×{visits}</em>}
    </button>
  );
}
