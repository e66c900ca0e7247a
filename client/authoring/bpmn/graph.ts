/** One definition while it is being built: a graph that can still be rewired. */
import type { JsonObject } from "../../../workflows/contract/json.ts";
import type { Field } from "./data/forms.ts";
import type { Term } from "./expressions/syntax.ts";
import type { Element } from "./reading/model.ts";
import { Names } from "./reading/names.ts";

export interface Arc {
  to: Step;
  /** The key that it is written under. Default: `next`, or whatever the node's type has in its place. */
  key?: "onError" | "onTimeout" | "on";
  when?: string | undefined;
  /** The model's condition that `when` translates. */
  test?: Term | undefined;
  /** For the name of a branch or a decision, and for the comment on a route. */
  label?: string;
  /** The name of its branch or decision, where an expression relies on that. */
  branch?: string;
  /** The sequence flows that it stands for. */
  flows: Element[];
}

export interface Step {
  /** Empty for a passage. */
  id: string;
  /** A passage only leads on, and becomes a node only where it cannot be left out. */
  type: "passage" | "human" | "tool" | "table" | "call" | "wait" | "choice" | "split" | "join" | "end";
  keys: JsonObject;
  arcs: Arc[];
  /** The elements that it stands for, its own first. */
  elements: Element[];
  remarks: string[];
  /** Of a split, once it is known. */
  join?: Step;
  /** A join that waits only for what can still arrive. */
  isInclusive?: boolean;
  /** An end that stops all branches, as every `end` node does. BPMN's plain end stops only its own. */
  stopsAll?: boolean;
  /** A choice for which the model gives no conditions. */
  isOpen?: boolean;
  /** The end for a token that meets no condition of a choice. */
  isDeadEnd?: boolean;
  /** Of a person's task, the field whose values are its decisions. */
  verdict?: Field;
  /** A gateway chooses by a field of this task's form. */
  isAnswered?: boolean;
}

/** An entry of `on`. */
export interface Handler {
  name: string;
  keys: JsonObject;
  event: Element;
  /** Its `to`. For a boundary event, this is also among the arcs of the step that it interrupts. */
  arc?: Arc;
}

/** A condition that compares a message with its correlation key. It stands in `keys`, under `name`. */
export interface Correlation {
  keys: JsonObject;
  name: string;
  /** Undefined if the key could not be translated. */
  cel: string | undefined;
}

export class Graph {
  readonly handlers: Handler[] = [];
  readonly correlations: Correlation[] = [];
  readonly steps: Set<Step> = new Set();
  /** As a route of `onError`, these two would not be read as ids. */
  readonly names: Names = new Names(["fail", "incident"]);
  start: Step = this.passage();
  /** The sequence flows before the first node. */
  startFlows: Element[] = [];

  add(type: Step["type"], names: string[], more: Partial<Step> = {}): Step {
    const id = type === "passage" ? "" : this.names.take(...names, type);
    const step: Step = { id, type, keys: {}, arcs: [], elements: [], remarks: [], ...more };
    this.steps.add(step);
    return step;
  }

  passage(...elements: Element[]): Step {
    return this.add("passage", [], { elements });
  }

  /** The arcs that lead to each step. */
  arrivals(): Map<Step, Arc[]> {
    const arrivals = new Map<Step, Arc[]>([...this.steps].map((step) => [step, []]));
    for (const step of this.steps) for (const arc of step.arcs) arrivals.get(arc.to)?.push(arc);
    return arrivals;
  }

  /** Runs steps side by side until one is done, and goes on where that one would have. The first is the default. */
  race(name: string, runners: Step[]): Step {
    const split = this.add("split", [name]);
    const join = this.add("join", [`after ${split.id}`], { keys: { wait: "any" } });
    split.join = join;
    for (const [at, runner] of runners.entries()) {
      split.arcs.push(arcTo(runner, { branch: runner.id }));
      const when = at === 0 ? undefined : `"${runner.id}" in output`;
      for (const arc of runner.arcs) join.arcs.unshift({ ...arc, when });
      runner.arcs = [arcTo(join)];
    }
    return split;
  }
}

export function arcTo(to: Step, more: Partial<Arc> = {}): Arc {
  return { to, flows: [], ...more };
}
