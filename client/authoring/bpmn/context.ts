/** What the translation of one element needs to know of the rest of the file. */
import type { Decision } from "./data/dmn.ts";
import type { Parent, Variables } from "./data/variables.ts";
import type { Graph } from "./graph.ts";
import type { Ledger } from "./reading/ledger.ts";
import { type Element, is, type Model, nameOf } from "./reading/model.ts";
import { oneLine } from "./reading/names.ts";
import type { Table } from "./tables.ts";

export interface Relations {
  /** The innermost named lane of each flow node. */
  lanes: Map<Element, Element>;
  /** The pool of each process. */
  pools: Map<Element, Element>;
  annotations: Map<Element, Element[]>;
  /** The name on a message flow that leads to an element. */
  messages: Map<Element, string>;
}

export interface FileContext extends Relations {
  model: Model;
  ledger: Ledger;
  /** For tasks of which the model does not say who does them. */
  assignees: string | undefined;
  /** The name of a process's or subprocess's definition, which is then written too. Undefined if it has no steps. */
  definitionOf(scope: Element, parent?: Parent): string | undefined;
  /** A DMN decision, or why it was not found. */
  decisionOf(id: string): Decision | string;
}

/** The same, with the definition that is being built. */
export interface Context extends FileContext {
  graph: Graph;
  variables: Variables;
  tables: Map<Element, Table>;
}

export function relationsOf({ roots, elements }: Model): Relations {
  const relations: Relations = { lanes: new Map(), pools: new Map(), annotations: new Map(), messages: new Map() };
  const { lanes, pools, annotations, messages } = relations;
  // In the file's order, so a lane comes before those inside it.
  for (const element of new Set([...roots, ...Object.values(elements)])) {
    if (is(element, "Lane") && nameOf(element)) for (const node of element.flowNodeRef ?? []) lanes.set(node, element);
    if (element.processRef && is(element, "Participant")) pools.set(element.processRef, element);
    if (is(element, "MessageFlow") && element.targetRef) {
      messages.set(element.targetRef, nameOf(element.messageRef) || nameOf(element));
    }
    for (const { sourceRef, targetRef } of element.artifacts ?? []) {
      const [note, subject] = is(sourceRef, "TextAnnotation") ? [sourceRef, targetRef] : [targetRef, sourceRef];
      if (!note || !subject || !is(note, "TextAnnotation") || !oneLine(note.text ?? "")) continue;
      annotations.set(subject, [...(annotations.get(subject) ?? []), note]);
    }
  }
  return relations;
}
