/** The parts of BPMN's XML that the importer reads. */

function words(text: string): ReadonlySet<string> {
  return new Set(text.split(/\s+/));
}

export const BPMN_NAMESPACE = "http://www.omg.org/spec/BPMN/20100524/MODEL";

/** Engines whose extensions say how an element runs. Other vendors' extensions are about drawing and cataloguing. */
export const ENGINE_NAMESPACE =
  /camunda\.org\/schema\/(1\.0\/bpmn|zeebe)|activiti\.org|flowable\.org|operaton\.org|drools/;

export const SCOPES: ReadonlySet<string> = words("process subProcess adHocSubProcess transaction");

/** Children of a scope that describe it, and are not things in it. */
export const SCOPE_DETAILS: ReadonlySet<string> = words(`documentation extensionElements incoming outgoing laneSet
  ioSpecification ioBinding property dataInputAssociation dataOutputAssociation association auditing monitoring
  supportedInterfaceRef supports categoryValueRef completionCondition standardLoopCharacteristics
  multiInstanceLoopCharacteristics performer humanPerformer potentialOwner resourceRole`);

/** Besides what a scope holds, these must be carried over or listed. */
export const ACCOUNTED: ReadonlySet<string> = words(`process participant messageFlow lane textAnnotation group
  choreography conversation subConversation callConversation`);

export const DATA_LINKS: ReadonlySet<string> = words("dataInputAssociation dataOutputAssociation");

/** Elements whose text is another element's id. */
export const REFERENCES: ReadonlySet<string> = words(`flowNodeRef resourceRef eventDefinitionRef source target`);

export const TEXTS: ReadonlySet<string> = words(`documentation text script conditionExpression condition timeDate
  timeDuration timeCycle loopCondition loopCardinality completionCondition formalExpression`);

export const CONTAINERS: ReadonlySet<string> = words(`definitions collaboration participant messageFlow process laneSet
  childLaneSet lane message signal error escalation resource textAnnotation association sequenceFlow
  task userTask manualTask serviceTask scriptTask businessRuleTask sendTask receiveTask callActivity
  subProcess adHocSubProcess transaction globalTask globalUserTask globalManualTask globalScriptTask
  globalBusinessRuleTask exclusiveGateway parallelGateway inclusiveGateway eventBasedGateway complexGateway
  startEvent endEvent intermediateCatchEvent intermediateThrowEvent boundaryEvent messageEventDefinition
  timerEventDefinition signalEventDefinition errorEventDefinition escalationEventDefinition cancelEventDefinition
  compensateEventDefinition conditionalEventDefinition linkEventDefinition terminateEventDefinition
  standardLoopCharacteristics multiInstanceLoopCharacteristics performer humanPerformer potentialOwner
  resourceAssignmentExpression`);

export const ID_ATTRIBUTES: ReadonlySet<string> = words(`sourceRef targetRef default attachedToRef processRef messageRef
  signalRef errorRef escalationRef`);

export const FLAG_ATTRIBUTES: ReadonlySet<string> =
  words(`cancelActivity triggeredByEvent isForCompensation isSequential
  testBefore parallelMultiple isInterrupting`);

export const TEXT_ATTRIBUTES: ReadonlySet<string> = words(`name calledElement errorCode escalationCode loopMaximum
  eventGatewayType startQuantity completionQuantity`);
