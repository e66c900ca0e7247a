/** What a request gives up, or does otherwise, once a server has refused it. */
import { LRUCache } from "lru-cache";
import { hashOf } from "../../../workflows/contract/hash.ts";
import { type JsonObject, valueAt } from "../../../workflows/contract/json.ts";
import type { ChatRequest } from "../../../workflows/nodes/agent/chat.ts";
import { listAt } from "./fields.ts";

const REMEMBERED = 1000;
/** One schema is at fault, and the server may well take another. */
const BLAMES_SCHEMA = /invalid schema|schema conversion|grammar|unsupported (keyword|feature)|features not supported/i;
const UNKNOWN_FIELD = "unsupported|unknown|unrecognized|not (permitted|allowed)|extra_forbidden";

interface Rule {
  complaint: RegExp;
  /** Whether the request had what is complained of. */
  sent(body: JsonObject): boolean;
}

const formatOf = (body: JsonObject): unknown => valueAt(body, ["response_format", "type"]);

const RULES = {
  noSchema: {
    complaint: /response.?format|schema|grammar|structured output/i,
    sent: (body) => formatOf(body) === "json_schema",
  },
  noJsonMode: { complaint: /response.?format|json.(object|mode)/i, sent: (body) => formatOf(body) === "json_object" },
  noLogprobs: { complaint: /logprobs/i, sent: (body) => "logprobs" in body },
  noStreamUsage: { complaint: /stream_options|include_usage/i, sent: (body) => "stream_options" in body },
  newOutputCap: { complaint: /use .?max_completion_tokens/i, sent: (body) => "max_tokens" in body },
  noReasoning: {
    complaint: new RegExp(`^(?=.*reasoning)(?=.*(${UNKNOWN_FIELD}))`, "is"),
    sent: (body) =>
      listAt(body, "messages").some((one) => valueAt(one, ["reasoning_content"]) ?? valueAt(one, ["reasoning"])),
  },
  alwaysReasoning: {
    complaint: /^(?=.*reasoning_content)(?=.*(passed back|missing))/is,
    sent: (body) =>
      listAt(body, "messages").some(
        (one) => valueAt(one, ["role"]) === "assistant" && valueAt(one, ["reasoning_content"]) === undefined,
      ),
  },
} satisfies Record<string, Rule>;

export type Concession = keyof typeof RULES;
const ALL = Object.keys(RULES) as Concession[];

/** One that may get past the complaint, among those not yet made. */
export function concessionFor(
  complaint: string,
  body: JsonObject,
  made: ReadonlySet<Concession>,
): Concession | undefined {
  return ALL.find((name) => !made.has(name) && RULES[name].complaint.test(complaint) && RULES[name].sent(body));
}

/** Spares later calls the refused request. It is kept in memory, so a restart finds out about an upgraded server. */
export class ConcessionMemory {
  readonly #known = new LRUCache<string, true>({ max: REMEMBERED });

  recall(request: ChatRequest): Set<Concession> {
    const schema = request.output ? hashOf(request.output) : "";
    return new Set(ALL.filter((name) => ["", schema].some((only) => this.#known.get(keyOf(request, name, only)))));
  }

  remember(request: ChatRequest, concession: Concession, complaint: string): void {
    const { output } = request;
    const isOfOneSchema = concession === "noSchema" && (BLAMES_SCHEMA.test(complaint) || output?.type !== "object");
    this.#known.set(keyOf(request, concession, output && isOfOneSchema ? hashOf(output) : ""), true);
  }
}

/** Some servers refuse a feature only together with tools. */
function keyOf({ model, tools }: ChatRequest, concession: Concession, schema: string): string {
  return JSON.stringify([model, Boolean(tools?.length), concession, schema]);
}
