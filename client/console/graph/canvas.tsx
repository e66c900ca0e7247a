/**
 * Draws nodes and arcs with React Flow, where `layout.ts` puts them.
 *
 * The browser scrolls the canvas. React Flow's own panning is off, because it takes every touch and turn of the wheel,
 * and so a person on a phone could not scroll past the graph.
 */
import {
  BaseEdge,
  type Edge,
  EdgeLabelRenderer,
  type EdgeProps,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  type ReactFlowProps,
} from "@xyflow/react";
import { type LucideIcon, Maximize2, Minimize2 } from "lucide-react";
import { type ReactNode, type RefObject, useLayoutEffect, useMemo, useRef, useState } from "react";
import { t } from "../language/language.ts";
import { type Arc, arrange, type Layout, type Size } from "./layout.ts";

const LABEL_CHARS = 28;
const SMALLEST_ZOOM = 0.1;
/** A graph opens no smaller than this, at which the name of a step has 10 pixels. */
const READABLE_ZOOM = 0.8;
const EDGE_PIXELS = 30;
/** Room under the last node for React Flow's credit. */
const FOOT_PIXELS = 12;

export type CanvasNode = { id: string; size: Size; content: ReactNode };
/** An arc that goes forward is `live` or `abandoned` once it has been taken, and one that goes back is `used`. */
export type CanvasArc = Arc & { state: "unused" | "live" | "abandoned" | "used" };

type FlowNode = Node<{ content: ReactNode }>;
type FlowEdge = Edge<Layout["arcs"][number] & { fullLabel: string; state: CanvasArc["state"] }>;

/** React Flow is an editor by default. Here it only draws, and leaves the keyboard to the buttons and to the page. */
const READ_ONLY = {
  nodeTypes: { content: NodeContent },
  edgeTypes: { arc: ArcLine },
  nodeOrigin: [0.5, 0.5],
  minZoom: SMALLEST_ZOOM,
  nodesDraggable: false,
  nodesConnectable: false,
  nodesFocusable: false,
  edgesFocusable: false,
  elementsSelectable: false,
  panOnDrag: false,
  zoomOnScroll: false,
  zoomOnPinch: false,
  zoomOnDoubleClick: false,
  preventScrolling: false,
  disableKeyboardA11y: true,
  deleteKeyCode: null,
  selectionKeyCode: null,
  multiSelectionKeyCode: null,
  panActivationKeyCode: null,
  zoomActivationKeyCode: null,
} satisfies ReactFlowProps<FlowNode, FlowEdge>;

interface CanvasProps {
  nodes: CanvasNode[];
  arcs: CanvasArc[];
  /** The node to have in view when the graph does not fit. */
  focus: string;
}

export function Canvas({ nodes, arcs, focus }: CanvasProps): ReactNode {
  const layout = useLayout(nodes, arcs);
  const box = useRef<HTMLDivElement>(null);
  const room = useWidth(box) ?? layout.width;
  const [chosen, choose] = useState<"whole" | "full">();
  const whole = Math.max(Math.min(1, room / layout.width), SMALLEST_ZOOM);
  const zoom = { whole, full: 1, readable: Math.max(whole, READABLE_ZOOM) }[chosen ?? "readable"];
  const width = Math.max(room, Math.floor(layout.width * zoom));
  const { x = 0, y = 0 } = layout.nodes.get(focus) ?? {};
  // The corner of a large graph is usually empty.
  useLayoutEffect(() => {
    const view = box.current;
    if (!view) return;
    const isInView =
      y * zoom > view.scrollTop + EDGE_PIXELS && y * zoom < view.scrollTop + view.clientHeight - EDGE_PIXELS;
    view.scrollTo(x * zoom - room / 2, isInView ? view.scrollTop : y * zoom - view.clientHeight / 2);
  }, [x, y, zoom, room]);
  return (
    <>
      <div className="row tight zoom">
        {zoom > whole && <ZoomButton label={t("Fit to the width")} icon={Minimize2} onClick={() => choose("whole")} />}
        {zoom < 1 && <ZoomButton label={t("Show at full size")} icon={Maximize2} onClick={() => choose("full")} />}
      </div>
      <div className="viewport" ref={box}>
        <div style={{ width, height: layout.height * zoom + FOOT_PIXELS }}>
          <ReactFlow
            {...READ_ONLY}
            ref={dropApplicationRole}
            nodes={nodes.map((node) => flowNode(node, layout))}
            edges={arcs.map((arc, at) => flowEdge(arc, at, layout))}
            viewport={{ x: (width - layout.width * zoom) / 2, y: 0, zoom }}
          />
        </div>
      </div>
    </>
  );
}

function ZoomButton({ label, icon: Icon, onClick }: { label: string; icon: LucideIcon; onClick(): void }): ReactNode {
  return (
    <button type="button" className="button icon" aria-label={label} title={label} onClick={onClick}>
      <Icon />
    </button>
  );
}

/** The layout is slow, so it is made again only when a size or a label changes, and not with every event. */
function useLayout(nodes: CanvasNode[], arcs: CanvasArc[]): Layout {
  const shape = JSON.stringify([
    nodes.map(({ id, size }) => [id, size]),
    arcs.map(({ from, to, back, label }) => ({ from, to, back, label: shortened(label) })),
  ]);
  return useMemo(() => arrange(...(JSON.parse(shape) as Parameters<typeof arrange>)), [shape]);
}

function shortened(label: string): string {
  return label.length > LABEL_CHARS ? `${label.slice(0, LABEL_CHARS - 1).toWellFormed()}…` : label;
}

function useWidth(box: RefObject<HTMLElement | null>): number | undefined {
  const [width, setWidth] = useState<number>();
  useLayoutEffect(() => {
    const measure = (): void => setWidth(box.current?.clientWidth);
    const observer = new ResizeObserver(measure);
    measure();
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, [box]);
  return width;
}

/** In an "application", a screen reader reaches only what takes the focus, and so no node that is still to come. */
function dropApplicationRole(flow: HTMLElement | null): void {
  flow?.removeAttribute("role");
}

function flowNode({ id, size, content }: CanvasNode, layout: Layout): FlowNode {
  const { x = 0, y = 0 } = layout.nodes.get(id) ?? {};
  return {
    id,
    type: "content",
    position: { x, y },
    ...size,
    // Without this, React Flow measures each node again on every update, and hides its arcs in the meantime.
    measured: size,
    data: { content },
    domAttributes: { "aria-roledescription": undefined },
  };
}

function flowEdge({ from, to, back, label, state }: CanvasArc, at: number, layout: Layout): FlowEdge {
  const placed = layout.arcs[at];
  const color = `var(--arc-${state})`;
  return {
    id: String(at),
    type: "arc",
    source: from,
    target: to,
    className: `arc ${state} ${back ? "back" : ""}`,
    style: { stroke: color },
    markerEnd: { type: MarkerType.ArrowClosed, color, width: 22, height: 22, markerUnits: "userSpaceOnUse" },
    data: placed && { ...placed, fullLabel: label, state },
    domAttributes: { "aria-hidden": true },
  };
}

/** React Flow draws an edge only between two handles. They are invisible, since the layout says where an arc ends. */
function NodeContent({ data }: NodeProps<FlowNode>): ReactNode {
  return (
    <>
      <Handle type="target" position={Position.Top} isConnectable={false} />
      {data.content}
      <Handle type="source" position={Position.Bottom} isConnectable={false} />
    </>
  );
}

function ArcLine({ data, style, markerEnd }: EdgeProps<FlowEdge>): ReactNode {
  if (!data) return null;
  const { path, label, fullLabel, labelAt, state } = data;
  return (
    <>
      <BaseEdge path={path} style={style} markerEnd={markerEnd} interactionWidth={0} />
      {labelAt && (
        <EdgeLabelRenderer>
          <span className={`arc-label ${state}`} title={fullLabel} style={{ left: labelAt.x, top: labelAt.y }}>
            {label}
          </span>
        </EdgeLabelRenderer>
      )}
    </>
  );
}
