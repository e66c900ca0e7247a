/** The package ships no types for its reader. */
declare module "bpmn-moddle" {
  export class BpmnModdle {
    fromXML(xml: string, options: { lax: boolean }): Promise<{ rootElement: unknown; elementsById: unknown }>;
  }
}
