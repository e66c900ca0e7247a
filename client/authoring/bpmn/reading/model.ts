import { BpmnModdle } from "bpmn-moddle";
import { messageOf } from "../../../../workflows/contract/errors.ts";
import { oneLine } from "./names.ts";
import { refuse, type Source, scan } from "./xml.ts";

/** Any of bpmn-moddle's objects, with the properties that the importer reads. */
export interface Element {
  $type: string;
  $parent?: Element;
  $instanceOf(type: string): boolean;
  id: string;
  name?: string;
  text?: string;
  body?: string;
  script?: string;
  documentation?: Element[];
  rootElements?: Element[];
  artifacts?: Element[];
  flowElements?: Element[];
  processRef?: Element;
  flowNodeRef?: Element[];
  resources?: Element[];
  resourceRef?: Element;
  resourceAssignmentExpression?: { expression?: Element };
  sourceRef?: Element;
  targetRef?: Element;
  default?: Element;
  conditionExpression?: Element;
  attachedToRef?: Element;
  cancelActivity?: boolean;
  isInterrupting?: boolean;
  triggeredByEvent?: boolean;
  isForCompensation?: boolean;
  startQuantity?: number;
  completionQuantity?: number;
  calledElement?: string;
  eventGatewayType?: string;
  eventDefinitions?: Element[];
  eventDefinitionRef?: Element[];
  messageRef?: Element;
  signalRef?: Element;
  errorRef?: Element;
  errorCode?: string;
  target?: Element;
  condition?: Element;
  timeDate?: Element;
  timeDuration?: Element;
  timeCycle?: Element;
  loopCharacteristics?: Element;
  isSequential?: boolean;
  loopCardinality?: Element;
  completionCondition?: Element;
  loopCondition?: Element;
  loopMaximum?: number;
  testBefore?: boolean;
}

export interface Model {
  roots: Element[];
  elements: Record<string, Element>;
  sources: Map<string, Source>;
  correlationKeys: Map<string, string>;
}

export async function readModel(bytes: Uint8Array): Promise<Model> {
  const { xml, ...scanned } = scan(bytes);
  try {
    const { rootElement, elementsById } = await new BpmnModdle().fromXML(xml, { lax: false });
    return {
      roots: (rootElement as Element).rootElements ?? [],
      elements: elementsById as Model["elements"],
      ...scanned,
    };
  } catch (error) {
    const [, tag, line] = /<(\w+).*\n\tline: (\d+)/.exec(messageOf(error)) ?? [];
    return refuse(
      tag ? `line ${Number(line) + 1} has <${tag}> where BPMN does not allow it` : oneLine(messageOf(error)),
    );
  }
}

export function is(element: Element | undefined, ...types: string[]): boolean {
  return types.some((type) => element?.$instanceOf(`bpmn:${type}`));
}

export function nameOf(element: Element | undefined): string {
  return oneLine(element?.name ?? "");
}

/** An expression's text. */
export function bodyOf(expression: Element | undefined): string {
  return oneLine(expression?.body ?? "");
}

export function triggersOf(event: Element): Element[] {
  return [...(event.eventDefinitions ?? []), ...(event.eventDefinitionRef ?? [])];
}

/** `message`, `timer`, `error` and so on, or `none`. Of several, the first. */
export function kindOf(event: Element): string {
  const type = triggersOf(event)[0]?.$type ?? "none";
  return type.replace(/^bpmn:|EventDefinition$/g, "").toLowerCase();
}

/** Modellers store rich text as HTML. */
export function documentationOf(element: Element): string {
  const texts = (element.documentation ?? []).map(({ text = "" }) => text.replace(/<\/?[a-z][^<>]*>|&nbsp;/gi, " "));
  return oneLine(texts.join(" "), 2000);
}
