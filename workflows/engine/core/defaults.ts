/** What a node gets when its definition does not say. */

export const DEFAULT_ATTEMPTS = 4;
export const DEFAULT_TOOL_TIMEOUT_MS = 60_000;
export const DEFAULT_MODEL_TIMEOUT_MS = 300_000;
export const DEFAULT_TOOL_ERRORS = 5;
