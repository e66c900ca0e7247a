/**
 * All that a node type may import from the engine. Start with `NodeBehaviour`, and read `core/work.ts` for how a node
 * waits.
 */
export { callTool, settleAsDone } from "./calls/call-tool.ts";
export { converse, filesWritten, restartConversation } from "./calls/model-loop.ts";
export { replyTo } from "./commands/answers.ts";
export type { Branch } from "./core/branch-state.ts";
export { branchOf, childId, overlaysOf } from "./core/branches.ts";
export { compute, evaluate, renderAll } from "./core/compute.ts";
export { timeoutOutcome } from "./core/deadline.ts";
export type { PlannedCall } from "./core/effects.ts";
export { expireKnowledge } from "./core/knowledge-epoch.ts";
export { filesOf, keptBy, knowledgeOf, outputOf, varsOf } from "./core/layers.ts";
export { LABEL_CHARS } from "./core/lists.ts";
export type { Behaviours, NodeBehaviour, Vote } from "./core/node-behaviour.ts";
export type { Message, OpenTask, Reply } from "./core/state.ts";
export { emit, isoTime, type StepContext, warn } from "./core/step-context.ts";
export { stopDependents } from "./core/stop.ts";
export {
  ADMINS,
  askPerson,
  closeTask,
  emitTask,
  pollPerson,
  publicTask,
  type TaskOrder,
  taskOf,
} from "./core/tasks.ts";
export { openVisits } from "./core/waiting.ts";
export { ASLEEP, ask, forget, isBusy, isDue, messageTag, once } from "./core/work.ts";
export type { Outcome, Visit } from "./core/work-state.ts";
export { lookUp } from "./flow/inject-knowledge.ts";
export { sinceCorrection } from "./send-back/corrections.ts";
export { callChild } from "./tree/children.ts";
