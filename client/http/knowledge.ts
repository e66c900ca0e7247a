import type { Route } from "./route.ts";
import type { Services } from "./services.ts";

export function knowledgeRoutes(_services: Services): Route[] {
  return [];
}
