import type { JsonObject } from "../../../workflows/contract/json.ts";
import type { ToolCall } from "../../logic/answers/chat.ts";

/** A reply as it arrives, in one form for every API. It keeps what came before a failure. */
export class Draft {
  /** As the model wrote it, so it may hold reasoning in tags. */
  content = "";
  reasoning = "";
  /** What was wrong with the answer, where the provider says so in the answer itself. */
  mistake = "";
  /** In the words of Chat Completions: `stop`, `tool_calls`, `length`, `content_filter`, or else the provider's own. */
  finishReason = "";
  model = "";
  /** Whether a whole message came, which cannot have been cut short on the way. */
  isWhole = false;
  /** Whether the API's last event has come, so that the rest of the response need not be awaited. */
  isOver = false;
  /** Zero where the provider gave none. `cacheRead` and `cacheWrite` are among `input`, and reasoning is in `output`. */
  usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  /** What the API wants back with this turn. */
  state: JsonObject | undefined;
  readonly calls: ToolCall[] = [];
  readonly tokens: { token: string; logprob: number }[] = [];
}
