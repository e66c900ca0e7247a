import type { Definition } from "../definition/schema.ts";

/** The built-in processes, by name. A deployed process with the same name goes first. */
export const PATTERNS: Record<string, Definition> = {};
