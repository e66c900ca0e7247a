/** The names by which Temporal knows the engine. */

export const DEFAULT_TEMPORAL_PORT = 7233;
export const DEFAULT_TEMPORAL_ADDRESS = `127.0.0.1:${DEFAULT_TEMPORAL_PORT}`;

export const WORKFLOW_TYPE = "process";

export const TASK_QUEUES = {
  workflow: "stepwell",
  model: "stepwell-model",
  tool: "stepwell-tool",
  knowledge: "stepwell-knowledge",
  compression: "stepwell-compression",
  storage: "stepwell-storage",
} as const;

export type Role = keyof typeof TASK_QUEUES;
export const ROLES: Role[] = Object.keys(TASK_QUEUES) as Role[];

export const SEARCH_ATTRIBUTES = {
  StepwellProcess: "Keyword",
  StepwellStatus: "Keyword",
  StepwellNode: "KeywordList",
} as const;
