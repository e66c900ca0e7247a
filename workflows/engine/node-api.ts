/**
 * All that a node type may import from the engine. Start with `NodeBehaviour`, and read `core/work.ts` for how a node
 * waits.
 */
export { callTool, settleAsDone, toolFacts } from "./calls/call-tool.ts";
export { converse, filesWritten, restartConversation } from "./calls/model-loop.ts";
export { withPerson } from "./commands/staff-message.ts";
export type { Branch } from "./core/branch-state.ts";
export { branchOf, childId, overlaysOf } from "./core/branches.ts";
export { renewDefaultLimits } from "./core/budget.ts";
export { compute, evaluate, renderAll } from "./core/compute.ts";
export { askToResolve, type Conflicts, chosenValues, conflictsRead, resolutionForm } from "./core/conflicts.ts";
export {
  callTimeoutMs,
  deadlineOf,
  fixedDeadline,
  restartClock,
  timeoutOf,
  timeoutOutcome,
  timeoutText,
} from "./core/deadline.ts";
export type { CaseRequest, PlannedCall } from "./core/effects.ts";
export { replyTo, takeMessage } from "./core/inbox.ts";
export { expireKnowledge } from "./core/knowledge-epoch.ts";
export { filesOf, keptBy, knowledgeOf, outputOf, pathHashOf, varsOf } from "./core/layers.ts";
export { LABEL_CHARS } from "./core/lists.ts";
export type { Awaited, Basis, Behaviours, NodeBehaviour, Vote } from "./core/node-behaviour.ts";
export { pausedMs } from "./core/pause.ts";
export { takeReceipts } from "./core/receipts.ts";
export { barredStarterAt } from "./core/rights.ts";
export { lookUpPeople, peopleIn, renderPeople } from "./core/seats.ts";
export type { Earlier, Message, OpenTask, Reply } from "./core/state.ts";
export { emit, type Instance, isoTime, type StepContext, warn } from "./core/step-context.ts";
export { stopDependents } from "./core/stop.ts";
export {
  ADMINS,
  closeTask,
  emitTask,
  isUserId,
  keptOut,
  pollPerson,
  publicTask,
  type TaskOrder,
  taskOf,
} from "./core/tasks.ts";
export { renderTitle } from "./core/title.ts";
export { openVisits } from "./core/waiting.ts";
export { ASLEEP, ask, forget, isBusy, isDue, once } from "./core/work.ts";
export type { Outcome, Visit } from "./core/work-state.ts";
export { lookUp } from "./flow/inject-knowledge.ts";
export { earlierOf } from "./send-back/earlier.ts";
export { askSummary } from "./services/compression.ts";
export { callChild } from "./tree/call-child.ts";
