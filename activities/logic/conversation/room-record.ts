/** Stores what one exchange has made of a room, and gives the workflow its part of that. */
import { offload, type ValueStore } from "../../../workflows/context/values.ts";
import { own } from "../../../workflows/contract/json.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import { type Conversation, REPLY_CHARS, sharedOf } from "../../../workflows/definition/nodes/conversation.ts";
import type { RoomResult } from "../../../workflows/nodes/conversation/talk.ts";
import type { Decision, Setting } from "./decide.ts";
import { type Memory, withExchange } from "./memory.ts";
import type { Exchange, MadeCall, RoomFile, RoomIndex } from "./room-index.ts";

const INDEXED_PRODUCTS = 3;
const KEPT_CORRECTIONS = 20;
const NO_MEMORY: Memory = { recent: [], leftOut: null };

export interface Keeping {
  node: Conversation;
  store: ValueStore;
  inlineBytes: number;
  /** How much of a prompt a room's memory may take. */
  memoryTokens: number;
}

/** Without a decision, the message was off topic. */
export async function record(
  { name, room, before, message }: Setting,
  house: RoomIndex,
  decision: Decision | undefined,
  made: MadeCall[],
  { node, store, inlineBytes, memoryTokens }: Keeping,
): Promise<Omit<RoomResult, "answer" | "isPartly">> {
  const reply = decision ? excerpt(decision.lines.join("\n"), REPLY_CHARS) : null;
  const corrections = room.learnCorrections === false ? [] : (decision?.corrections ?? []);
  const calls = made.map((call, at) => ({ ...call, number: (before.calls ?? 0) + at + 1 }));
  const exchange: Exchange | undefined =
    reply === null ? undefined : { user: message, assistant: reply, ...(calls.length > 0 && { calls }) };
  // A model that still saw an entry which is over would fill the next one with its values.
  const isCleared = decision?.entry !== undefined && room.topic === undefined;
  let memory: Memory = isCleared ? NO_MEMORY : before;
  if (exchange && !(isCleared && decision?.entry === "ends")) {
    const marked = decision?.entry ? { ...exchange, entry: decision.entry } : exchange;
    memory = await withExchange(memory, marked, memoryTokens, store);
  }
  const after: RoomFile = {
    ...before,
    ...decision?.change,
    recent: memory.recent,
    leftOut: memory.leftOut ?? null,
    calls: (before.calls ?? 0) + calls.length,
    earlier: own(house.rooms, name) ?? null,
    exchange: exchange ?? { offTopic: true },
    corrections: [...before.corrections, ...corrections].slice(-KEPT_CORRECTIONS),
  };
  const product = decision?.product;
  const topic = after.topics.at(-1) ?? "";
  const index = { ...house.index };
  if (product) {
    const { finished, latest } = own(index, name) ?? { finished: 0, latest: [] };
    const entry = { ...(topic && { topic }), ...(room.fields && { fields: Object.keys(product.fields) }) };
    index[name] = { finished: finished + 1, latest: [...latest, entry].slice(-INDEXED_PRODUCTS) };
  }
  // A room shares a value when it gets it, so an old one of its own does not undo another room's correction.
  const values = Object.entries(product?.fields ?? after.fields).filter(
    ([field, value]) => sharedOf(node).fields.includes(field) && value !== own(before.fields, field),
  );
  const rooms = { ...house.rooms, [name]: await store.put(after) };
  return {
    house: await store.put({ rooms, index, shared: { ...house.shared, ...Object.fromEntries(values) } }),
    reply,
    product: product ? await offload(product, store, inlineBytes) : null,
    corrections,
    topic,
    ...(decision?.tookNothing && { tookNothing: true }),
    ...(decision?.isIdle && calls.length === 0 && { isIdle: true }),
    ...(decision?.isYesUncounted && { isYesUncounted: true }),
    ...(decision?.receipt && { receipt: decision.receipt }),
    ...(isCleared && { isCleared }),
    ...(after.leftOut && after.leftOut.sha256 !== before.leftOut?.sha256 && { leftOut: after.leftOut }),
  };
}
