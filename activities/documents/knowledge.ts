import type { KnowledgeReading } from "../../infra/config/tool.ts";
import type { Queryable } from "../../infra/database/database.ts";
import { KnowledgeReader } from "../knowledge/reader.ts";
import { pagingOf } from "./reader.ts";

/** A tenant's knowledge, as tools and gates read it. */
export function knowledgeOf(database: Queryable, tenant: string): KnowledgeReading {
  return {
    list: async ({ after, limit, ...filter } = {}) =>
      new KnowledgeReader(database, tenant).list(filter, pagingOf({ after, limit })),
  };
}
