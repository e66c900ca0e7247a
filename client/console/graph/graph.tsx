/** A process as a picture. Its nodes are buttons, in the order of the definition. */
import { Check, Maximize2, Minimize2, X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useMemo, useRef, useState } from "react";
import type { ProcessView } from "../../server/read-models/shapes.ts";
import { type Phrase, t } from "../language/language.ts";
import { conditionText, decisionName, nodeIn, nodeName } from "../language/names.ts";
import { objectIn } from "../parts/json-schema.ts";
import { type Arc, arrange, type Size, widthOf } from "./layout.ts";
import { nodeTypeOf } from "./node-types.ts";

/** Beyond this the nodes are only listed: laying them out would hold up the page. */
const MOST_NODES = 300;
const SIZES = { step: { least: 156, most: 230, height: 46 }, small: { least: 96, most: 180, height: 30 } };
const LABEL_CHARS = 28;
const SMALLEST_SCALE = 0.35;

export type NodeState = "done" | "running" | "waiting" | "failed" | "abandoned";

export const STATE_NAMES: Record<NodeState, Phrase> = {
  done: "Done",
  running: "Running",
  waiting: "Waiting",
  failed: "Failed",
  abandoned: "Superseded",
};

/** What an instance has done on the graph. Arcs are named by `arcKey`. */
export interface Trace {
  nodes: Map<string, { state: NodeState; visits: number }>;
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

/** One for each pair of nodes and direction, with the send-backs that the definition does not declare. */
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

function shortened(label: string): string {
  return label.length > LABEL_CHARS ? `${label.slice(0, LABEL_CHARS - 1).toWellFormed()}…` : label;
}

interface GraphProps {
  process: ProcessView;
  trace?: Trace;
  chosen: string | undefined;
  onChoose(node: string): void;
}

export function Graph(props: GraphProps): ReactNode {
  const ids = Object.keys(objectIn(props.process.definition.nodes));
  if (ids.length <= MOST_NODES) return <Drawing {...props} ids={ids} />;
  return (
    <div className="graph listed">
      {ids.map((id) => (
        <Node key={id} id={id} {...props} />
      ))}
    </div>
  );
}

function isSmall(process: ProcessView, id: string): boolean {
  const { type } = nodeIn(process, id);
  return type === "end" || nodeTypeOf(type).onlyRoutes === true;
}

function sizeOf(process: ProcessView, id: string): Size {
  const { least, most, height } = isSmall(process, id) ? SIZES.small : SIZES.step;
  const caption = isSmall(process, id) ? "" : `${t(nodeTypeOf(nodeIn(process, id).type).name)} · ${t("Waiting")}`;
  const text = Math.max(widthOf(nodeName(process, id), 13), widthOf(caption, 11));
  return { width: Math.min(Math.max(text + 58, least), most), height };
}

function Drawing({ ids, ...props }: GraphProps & { ids: string[] }): ReactNode {
  const { process, trace } = props;
  const whole = arcsOf(process, trace);
  const sizes = ids.map((id): [string, Size] => [id, sizeOf(process, id)]);
  const shape = JSON.stringify([sizes, whole.map((arc) => ({ ...arc, label: shortened(arc.label) }))]);
  const { width, height, nodes, arcs } = useMemo(
    () => arrange(...(JSON.parse(shape) as Parameters<typeof arrange>)),
    [shape],
  );
  const marker = useId();
  const box = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(width);
  const [isFitted, setFitted] = useState(true);
  useLayoutEffect(() => {
    const measure = (): void => setRoom(box.current?.clientWidth ?? 0);
    const observer = new ResizeObserver(measure);
    measure();
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  const zoom = isFitted ? Math.max(Math.min(1, (room - 2) / width), SMALLEST_SCALE) : 1;
  const stateOf = ({ from, to, back }: Arc): string =>
    (back ? trace?.sentBack.has(arcKey(from, to)) && "used" : trace?.taken.get(arcKey(from, to))) || "unused";

  return (
    <div className={trace ? "graph traced" : "graph"}>
      {room < width && (
        <button
          type="button"
          className="button icon zoom"
          aria-label={t(isFitted ? "Show at full size" : "Fit to the width")}
          onClick={() => setFitted(!isFitted)}
        >
          {isFitted ? <Maximize2 /> : <Minimize2 />}
        </button>
      )}
      <div className="viewport" ref={box}>
        <div className="sheet" style={{ width, height, zoom }}>
          <svg width={width} height={height} aria-hidden="true">
            {["unused", "live", "abandoned", "used"].map((state) => (
              <marker
                key={state}
                id={marker + state}
                className={state}
                markerUnits="userSpaceOnUse"
                markerWidth="8"
                markerHeight="8"
                refX="7"
                refY="4"
                orient="auto"
              >
                <path d="M0,0 8,4 0,8z" />
              </marker>
            ))}
            {[...arcs.entries()].map(([at, arc]) => (
              <path
                key={at}
                d={arc.path}
                className={`arc ${stateOf(arc)} ${arc.back ? "back" : ""}`}
                markerEnd={`url(#${marker}${stateOf(arc)})`}
              />
            ))}
          </svg>
          {[...arcs.entries()].map(
            ([at, { label, labelAt, ...arc }]) =>
              labelAt && (
                <span
                  key={at}
                  className={`arc-label ${stateOf({ ...arc, label })}`}
                  title={whole[at]?.label}
                  style={{ left: labelAt.x, top: labelAt.y }}
                >
                  {label}
                </span>
              ),
          )}
          {[...nodes].map(([id, { x, y, ...size }]) => (
            <Node
              key={id}
              id={id}
              {...props}
              place={{ left: x - size.width / 2, top: y - size.height / 2, width: size.width, height: size.height }}
            />
          ))}
        </div>
      </div>
    </div>
  );
}

function Node({ id, process, trace, chosen, onChoose, place }: GraphProps & { id: string; place?: object }): ReactNode {
  const type = nodeTypeOf(nodeIn(process, id).type);
  const { state, visits = 0 } = trace?.nodes.get(id) ?? {};
  const small = isSmall(process, id);
  const Icon = (state === "done" && !small && Check) || (state === "failed" && X) || type.icon;
  return (
    <button
      type="button"
      className={`node ${small ? "small" : ""} ${state ?? "unvisited"}`}
      style={place}
      title={nodeName(process, id)}
      aria-pressed={id === chosen}
      disabled={trace && !state}
      onClick={() => onChoose(id)}
    >
      <i>
        <Icon />
      </i>
      <span>
        <b>{nodeName(process, id)}</b>
        <small className={small ? "unseen" : undefined}>
          {t(type.name)}
          {state && <span className={state === "done" ? "unseen" : undefined}> · {t(STATE_NAMES[state])}</span>}
        </small>
      </span>
      {visits > 1 && <em>×{visits}</em>}
    </button>
  );
}
