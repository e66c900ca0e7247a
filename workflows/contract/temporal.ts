/** The names by which Temporal knows the engine. */

export const DEFAULT_TEMPORAL_PORT = 7233;
export const DEFAULT_TEMPORAL_ADDRESS = `127.0.0.1:${DEFAULT_TEMPORAL_PORT}`;

export const WORKFLOW_TYPE = "process";

/**
 * The number of the current engine, which is also the version of its state. It goes up once after each release that is
 * followed by a change to the workflow. The engines before it are in workflows/sealed.
 */
export const ENGINE = 2;

/** The patch id with which a run's history says which engine made it. Engine 1 left none. */
export function engineMark(engine: number): string {
  return `engine-${engine}`;
}

/** The update that asks a run to continue as new on the engine whose number it carries. */
export const HAND_OVER = "stepwell.handOver";
/** The type of the failure with which a run turns that update down, since it has nothing more to do for it. */
export const HAND_OVER_NOT_NEEDED = "HAND_OVER_NOT_NEEDED";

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

/** These hold users' data, and Temporal never encrypts a search attribute. Instances set the others without them. */
export const LISTING_ATTRIBUTES = { StepwellKey: "Keyword", StepwellTitle: "Keyword" } as const;

export const SEARCH_ATTRIBUTES = {
  ...LISTING_ATTRIBUTES,
  StepwellProcess: "Keyword",
  StepwellStatus: "Keyword",
  StepwellNode: "KeywordList",
} as const;
