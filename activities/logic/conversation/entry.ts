/** Which values a message leaves a room with: whether it goes on with the entry at hand, or begins another. */
import { type JsonObject, own } from "../../../workflows/contract/json.ts";
import { propertiesOf } from "../../../workflows/definition/nodes/conversation.ts";
import type { Setting } from "./decide.ts";
import { type Filled, fill } from "./fields.ts";
import { givenValues } from "./given.ts";
import type { Exchange } from "./room-index.ts";
import type { RoomAnswer } from "./room-prompt.ts";

const CORRECTS =
  /\b(no|not|actually|sorry|oops|instead|rather|change|correct(ion)?|make (it|that)|should (be|have)|i meant?)\b|不对|不是|错了|改|换成|应该是|其实/i;

/** `isFresh`: the values so far are dropped, and those of this message begin a new entry. */
export function valuesAfter(setting: Setting, answer: RoomAnswer): Filled & { isFresh: boolean } {
  const { room, before, message, reading, facts, clock } = setting;
  // A bare yes or no holds no value, whatever a model has read into it.
  const isBare = before.stage === "confirming" && ["yes", "no", "cancel"].includes(reading);
  if (!room.fields || isBare) return { ...fill(room, before.fields, {}), isFresh: false };
  const values = answer.fields ?? {};
  const entry = exchangesOfEntry(before.recent);
  const earlier = entry.map(({ user }) => user);
  const offered = entry.flatMap(({ assistant, calls = [] }) => [
    ...calls.map(({ text }) => text),
    // Elsewhere the room's words are the engine's, and an example in a question is no answer to it.
    ...(room.topic === undefined ? [] : [assistant]),
  ]);
  const given = givenValues(room, values, before.fields, { message, earlier, facts: [...facts, ...offered], clock });
  const filled = fill(room, before.fields, given, answer.clear ?? []);
  const fresh = fill(room, {}, givenValues(room, values, {}, { message, earlier: [], facts, clock }));
  // A model may spell an earlier value another way. Only what this message gives can begin an entry.
  const changed = filled.changed.filter((field) => Object.hasOwn(fresh.fields, field));
  const isFresh = Boolean(answer.startOver) || isNextEntry(setting, answer, changed);
  return { ...(isFresh ? fresh : filled), isFresh };
}

/** After a finished entry, another value for what it needs begins the next, unless the user says that it corrects. */
function isNextEntry({ room, before, message }: Setting, answer: RoomAnswer, changed: string[]): boolean {
  if (before.stage !== "done" || room.topic !== undefined || answer.amends || CORRECTS.test(message)) return false;
  const { required }: JsonObject = room.fields ?? {};
  const needed = Array.isArray(required) && required.length > 0 ? required : Object.keys(propertiesOf(room));
  return changed.some((field) => needed.includes(field) && own(before.fields, field) !== undefined);
}

function exchangesOfEntry(recent: Exchange[]): Exchange[] {
  const at = recent.findLastIndex(({ entry }) => entry !== undefined);
  return recent.slice(recent[at]?.entry === "begins" ? at : at + 1);
}
