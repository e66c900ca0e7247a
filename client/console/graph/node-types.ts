import {
  Box,
  Clock,
  Flag,
  type LucideIcon,
  Merge,
  MessagesSquare,
  Signpost,
  Sparkles,
  Split,
  Table2,
  UserRound,
  Workflow,
  Wrench,
} from "lucide-react";
import { type Json, own } from "../../../workflows/contract/json.ts";
import type { NodeType } from "../../../workflows/definition/schema.ts";
import type { Phrase } from "../language/language.ts";

/** `waits` is for a type whose visits count as waiting from the moment that they start. */
export type NodeLook = { name: Phrase; icon: LucideIcon; onlyRoutes?: true; waits?: true };

const NODE_TYPES: Record<NodeType, NodeLook> = {
  agent: { name: "Agent", icon: Sparkles },
  tool: { name: "Tool", icon: Wrench },
  human: { name: "Person", icon: UserRound },
  choice: { name: "Choice", icon: Signpost, onlyRoutes: true },
  table: { name: "Decision table", icon: Table2 },
  split: { name: "Split", icon: Split, onlyRoutes: true },
  join: { name: "Join", icon: Merge, onlyRoutes: true },
  wait: { name: "Wait", icon: Clock, waits: true },
  call: { name: "Subprocess", icon: Workflow },
  conversation: { name: "Conversation", icon: MessagesSquare, waits: true },
  end: { name: "End", icon: Flag },
};

/** A newer engine may have a type that is not known here. */
export function nodeTypeOf(type: Json | undefined): NodeLook {
  return own(NODE_TYPES, String(type)) ?? { name: "Step", icon: Box };
}
