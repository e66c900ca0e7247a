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
  UserRound,
  Workflow,
  Wrench,
} from "lucide-react";
import { type Json, own } from "../../../workflows/contract/json.ts";
import type { Phrase } from "../language/language.ts";

export type NodeLook = { name: Phrase; icon: LucideIcon; onlyRoutes?: true };

const NODE_TYPES: Record<string, NodeLook> = {
  agent: { name: "Agent", icon: Sparkles },
  tool: { name: "Tool", icon: Wrench },
  human: { name: "Person", icon: UserRound },
  choice: { name: "Choice", icon: Signpost, onlyRoutes: true },
  split: { name: "Split", icon: Split, onlyRoutes: true },
  join: { name: "Join", icon: Merge, onlyRoutes: true },
  wait: { name: "Wait", icon: Clock },
  call: { name: "Subprocess", icon: Workflow },
  conversation: { name: "Conversation", icon: MessagesSquare },
  end: { name: "End", icon: Flag },
};

export function nodeTypeOf(type: Json | undefined): NodeLook {
  return own(NODE_TYPES, String(type)) ?? { name: "Step", icon: Box };
}
