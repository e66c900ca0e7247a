import type { Json } from "../contract/json.ts";
import type { Path } from "../contract/problems.ts";
import { checksOf, toolEntriesOf } from "./nodes/agent.ts";
import { type Conversation, REPLY_NAMES, type Room, sharedOf } from "./nodes/conversation.ts";
import type { Site } from "./sites.ts";

/** The places in a conversation that hold expressions, apart from its routes. */
export function conversationSites(node: Conversation): Site[] {
  return [
    { path: ["say"], form: "template", text: node.say as Json | undefined },
    ...commonSites(node),
    ...Object.entries(node.rooms).flatMap(([name, room]) => roomSites(room, ["rooms", name])),
  ];
}

/** Those of the node that apply in every room. */
export function commonSites(node: Conversation): Site[] {
  return [
    ...sharedOf(node).paths.map(
      (text): Site => ({ path: ["shared", node.shared?.indexOf(text) ?? 0], form: "path", text }),
    ),
    ...replySites(node, []),
  ];
}

export function roomSites(room: Room, path: Path): Site[] {
  return [
    ...replySites(room, path),
    ...checksOf(room).map(
      ({ that }, at): Site => ({
        path: [...path, "check", at],
        form: "condition",
        text: that,
        extra: ["output", "fields"],
      }),
    ),
    ...toolEntriesOf(room).flatMap(({ bind, when }, at): Site[] => [
      { path: [...path, "tools", at, "bind"], form: "template", text: bind, extra: ["fields"] },
      { path: [...path, "tools", at, "when"], form: "condition", text: when, extra: ["args", "fields"] },
    ]),
  ];
}

function replySites({ replies }: Pick<Room, "replies">, path: Path): Site[] {
  const given = { ...replies } as Record<string, Json | undefined>;
  return Object.entries(REPLY_NAMES).map(([name, extra]) => ({
    path: [...path, "replies", name],
    form: "template",
    text: given[name],
    extra: [...extra],
  }));
}
