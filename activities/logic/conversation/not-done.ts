/** A model may say "Refunded!" of a call that never went through, so code has the last word on each such write. */
import type { Json } from "../../../workflows/contract/json.ts";
import type { ToolPolicy } from "../tools/policy.ts";
import { consentNames } from "./consent-text.ts";
import { decide, isOffTopic, type Setting } from "./decide.ts";
import type { RoomAnswer } from "./room-prompt.ts";

export interface Writes {
  count: number;
  /** Those that were refused or have failed, less any that the model has since put right. */
  missed: { tool: ToolPolicy; args: Json }[];
  /** Somebody has said no to every one, so the model has nothing to report. */
  areAllRejected: boolean;
}

/** What a room makes of an answer, given how its writes came out. Undefined if the message was off topic. */
export function decideAfter(
  writes: Writes,
  setting: Setting,
  answer: RoomAnswer,
): ReturnType<typeof decide> | undefined {
  const notes = writes.missed.map(({ tool, args }) =>
    setting.say("notDone", { tool: tool.name, args, ...consentNames(tool, args, setting.language) }),
  );
  if (writes.areAllRejected) return { change: {}, lines: notes };
  if (isOffTopic(setting, answer))
    return writes.count === 0
      ? undefined
      : { problem: "You have acted on this message, so it is not off topic. Tell the user how that came out." };
  const decision = decide(setting, answer);
  if ("problem" in decision) return decision;
  // The room's own question, if it has one, stays last.
  const at = decision.lines.indexOf(answer.text?.trim() ?? "") + 1;
  return { ...decision, lines: decision.lines.toSpliced(at, 0, ...notes) };
}
