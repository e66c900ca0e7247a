import type { Json, JsonObject } from "../../contract/json.ts";
import type { Edge, Node } from "../../definition/schema.ts";
import type { OpenTask, Outcome, Reply, Visit } from "./state.ts";
import type { StepContext } from "./step-context.ts";

/** What a node type does. Entering, `set`, routing, HISTORY and incidents are the engine's, and the same for all. */
export interface NodeBehaviour<Type extends Node = Node> {
  /** Runs from the top each time the visit wakes (see `work.ts`). A `StepwellError` thrown here goes to `onError`. */
  perform(ctx: StepContext, visit: Visit, node: Type): Outcome;
  /** Its output comes from a person or a tool, and so can confirm knowledge. */
  isWitness?: true;
  /** The name of the messages that it takes. With `replies`, their senders wait for `replyTo`. */
  messageOf?(node: Type): { name: string; replies?: true } | undefined;
  /** Lets an admin skip a failed visit, giving `output` in its place. */
  skip?(ctx: StepContext, visit: Visit, node: Type, output: Json, by: string): Outcome;
  /** The schema that such an output has to fit. */
  skipForm?(node: Type): JsonObject | undefined;
  /** The edges that a decision leads along, for a node whose task is answered by choosing one. */
  edgesOf?(node: Type, decision: string): Edge[];
  /** Present while a visit's task is settled by several people rather than by the first to answer. */
  voteOf?(ctx: StepContext, visit: Visit, task: OpenTask): Vote | undefined;
}

/** A vote under way. Methods that return an action have only checked: they throw a refusal, or change nothing yet. */
export interface Vote {
  /** Everyone who has a vote, cast or not. */
  voters: string[];
  /** Those who may settle the task alone. */
  overseers: string[];
  /** Whether some of the voters are enough. */
  isQuorum: boolean;
  hasVoted(person: string): boolean;
  cast(seat: string, reply: Reply): void;
  planVoters(voters: string[]): () => void;
  /** Closes the task if the votes cast so far now settle it. */
  count(): void;
  planRetraction(actor: string): () => void;
}
