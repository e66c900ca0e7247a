import type { NodeOf } from "../../definition/schema.ts";
import type { NodeBehaviour } from "../../engine/node-type.ts";
import { ASLEEP } from "../../engine/work.ts";

export const conversation: NodeBehaviour<NodeOf<"conversation">> = {
  perform() {
    throw ASLEEP;
  },
};
