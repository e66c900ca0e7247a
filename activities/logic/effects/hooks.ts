import type { HookName } from "../../../workflows/contract/events.ts";
import { isObject } from "../../../workflows/contract/json.ts";
import { asText, excerpt } from "../../../workflows/contract/text.ts";
import type { HookRequest, ReplyTo } from "../../../workflows/engine/core/effects.ts";

/** Only `beforeNode` has a say. It refuses with `{ refuse: reason }` or false. */
export function hookReply(hook: HookName, { node }: HookRequest["event"], answer: unknown): ReplyTo<"hook"> {
  const refuse = answer === false || (isObject(answer) && answer.refuse);
  if (hook !== "beforeNode" || !refuse) return {};
  return { refusal: refuse === true ? `The hook beforeNode refused "${node}".` : excerpt(asText(refuse), 1000) };
}
