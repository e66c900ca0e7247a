/** What a conversation takes along when it leaves its node: a receipt for the entry, and a wish that no room was for. */
import { own } from "../../contract/json.ts";
import { onwardFrom } from "../../definition/graph.ts";
import { formatOf } from "../../definition/lookup.ts";
import { edgesOf } from "../../definition/routes.ts";
import type { Node, Route } from "../../definition/schema.ts";
import { messageName, waitingSender } from "./messages.ts";
import type { Scene, Turn } from "./position.ts";

const WISH_CHARS = 2000;
/** A message may give a room its values and ask for something too: "I am Ann, and I want to return a lamp". */
const ASKS_FOR_SOMETHING =
  /\b(want|wanted|need|wish|like to|(can|could|would|will) (you|i)|help|where|how|why)\b|想|要|帮|怎么|哪|能不能|可不可以/i;

/** Whether a step can write on the way from `route` to the next conversation. */
export function isWriteAhead({ ctx: { definition, state } }: Scene, route: Route): boolean {
  const isConversation = (id: string): boolean => own(definition.nodes, id)?.type === "conversation";
  const mayWrite = (node: Node | undefined): boolean => {
    if (!node || node.type === "conversation") return false;
    const format = formatOf(node);
    return (
      format.startsChild === true ||
      (format.toolsCalled?.(node) ?? []).some((tool) => own(state.settings.tools, tool)?.risk !== "read") ||
      (format.toolHolders?.(node) ?? []).some(({ tools }) => tools?.length)
    );
  };
  const starts = edgesOf(route).flatMap(({ to }) => to ?? []);
  return [...onwardFrom(definition, starts, isConversation)].some((id) => mayWrite(own(definition.nodes, id)));
}

export function asksForSomething({ message: { text } }: Turn): boolean {
  return typeof text === "string" && ASKS_FOR_SOMETHING.test(text);
}

/** Keeps a message for the next conversation node. Several are joined, and the oldest words go first. */
export function keepWish({ ctx: { state, definition }, visit }: Scene, { message, isCarried }: Turn): void {
  const { text } = message;
  const hasOther = Object.entries(definition.nodes).some(
    ([id, { type }]) => type === "conversation" && id !== visit.node,
  );
  if (!hasOther || typeof text !== "string" || text.trim() === "") return;
  const { wish } = state.messages;
  const before = !isCarried && wish?.node === visit.node && wish.actor === message.actor ? `${wish.text}\n` : "";
  const joined = before.length + text.length > WISH_CHARS ? text : before + text;
  state.messages.wish = { ...message, text: joined, node: visit.node };
}

/** The turn for a wish from another node. Its reply follows that to the message which led here. */
export function carriedTurn(scene: Scene): Turn | null {
  const { ctx, visit, node } = scene;
  const { messages } = ctx.state;
  if (!messages.wish || messages.wish.node === visit.node || messages.wish.name !== messageName(node)) return null;
  const { node: _, ...wish } = messages.wish;
  delete messages.wish;
  const message = { ...wish, id: waitingSender(scene) ?? wish.id };
  // Its sender waits for as long as it is in the inbox.
  messages.inbox.unshift(message);
  const [first = null, second] = Object.keys(node.rooms);
  return { message, room: second ? null : first, isRouted: false, replyTo: message.id, isCarried: true };
}
