import type { ReadScope } from "../../../activities/rights/read-scope.ts";

/** As much of a caller as decides what they may start and see. */
export interface Viewer {
  actor: string | undefined;
  roles: string[];
  isAdmin: boolean;
  /** An admin or an auditor. */
  seesAll: boolean;
  /** What lists are narrowed to. Undefined only without sign-in, when no tenant is named. */
  readScope: ReadScope | undefined;
}
