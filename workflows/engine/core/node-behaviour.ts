/** The seam between the engine and the node types. The engine knows a type only through its `NodeBehaviour`. */
import type { Json, JsonObject } from "../../contract/json.ts";
import type { Edge, Node, NodeOf, NodeType, Route } from "../../definition/schema.ts";
import type { OpenTask, Reply } from "./state.ts";
import type { Instance, StepContext } from "./step-context.ts";
import type { Outcome, Visit } from "./work-state.ts";

/**
 * What a node type does. Only `perform` is required. Entering, `set`, routing, `forEach`, HISTORY and incidents are the
 * engine's, and the same for all types.
 *
 * `Data` is the type of `visit.data`, where the node keeps its own state. It is JSON and starts as `{}`, so each of its
 * keys must be optional.
 */
export interface NodeBehaviour<Type extends Node = Node, Data extends object = object> {
  /** Runs from the top each time the visit wakes (see `work.ts`). A `StepwellError` thrown here goes to `onError`. */
  perform(ctx: StepContext, visit: Visit<Data>, node: Type): Outcome;

  // Incidents

  /** Lets an admin skip a failed visit, giving `output` in its place. */
  skip?(ctx: StepContext, visit: Visit<Data>, node: Type, output: Json, by: string): Outcome;
  /** The schema that such an output has to fit. */
  skipForm?(node: Type): JsonObject | undefined;

  // People and messages

  /**
   * Present if getting past the node takes somebody's approval. It gives the templates of who is named for that and who
   * is excluded, so that nobody skips the node or jumps past it who could not have settled it.
   */
  approvalOf?(instance: Instance, node: Type): { assignees?: Json | undefined; exclude?: Json | undefined } | undefined;
  /** The edges that a decision leads along, for a node whose task is answered by choosing one. */
  edgesOf?(node: Type, decision: string): Edge[];
  /** Present while a visit's task is settled by several people rather than by the first to answer. */
  voteOf?(ctx: StepContext, visit: Visit<Data>, task: OpenTask): Vote | undefined;
  /** The messages that it takes. */
  messageOf?(node: Type): Awaited | undefined;

  // Context and knowledge

  /** Whether this output comes from a person or a tool, and so can confirm knowledge. */
  isWitness?(output: Json): boolean;
  /** What the node adds to the SYSTEM layer. */
  systemOf?(node: Type): string | undefined;
  /** Whether its author has listed what its model may see. Then private knowledge is not shown unasked either. */
  limitsReads?(node: Type): boolean;

  // forEach

  /** The templates that an item's work depends on. With a `key`, an item for which they give the same is not run again. */
  itemIdentityOf?(node: Type): Json | undefined;
  /** It shows `label` in its own events, so the engine leaves it out of `item.started`. */
  labelsItself?: true;

  // Send-backs and upgrades

  /** A model or a person does its work, so a send-back's comment is for it. Other nodes pass the comment on. */
  takesFeedback?: true;
  /** What a visit's result is made from. Without this, the node runs again after every send-back. */
  basisOf?(instance: Instance, node: Type): Basis;
  /** The outcome of a visit that keeps an earlier one's output. Default: that output, and the route of `routeOf`. */
  keptOutcome?(node: Type, output: Json): Outcome;
  /** What to remember of a visit for the next round, as its `memo`. It is asked of open visits too. */
  memoOf?(visit: Visit<Data>): JsonObject;
  /**
   * A visit's identity: the node's keys without its own routes. An open visit carries on through an upgrade if these
   * are the same in both versions, and otherwise starts again. Default: all keys. The engine itself leaves out the
   * shared keys that only matter afterwards, such as `next` and `set`.
   */
  identityOf?(node: Type): object;
  /**
   * The route that a finished visit with this output takes, asked of the new version after an upgrade. Default: `next`.
   * Without a route, `perform` runs again.
   */
  routeOf?(node: Type, output: Json): Route | undefined;
}

/** With `replies`, the senders wait for `replyTo`. `from` is a template, and `match` a condition. */
export type Awaited = { name: string; replies?: true; from?: Json | undefined; match?: string | undefined };

/** All that goes into a visit's result. The result is kept only while a new visit would be made from the same. */
export interface Basis {
  /** Templates for the values that it works on. */
  templates: JsonObject;
  /** The parts of the definition that count, such as the name of its tool. An upgrade that changes them keeps nothing. */
  fixed?: object;
  /** It depends on everything before it. */
  seesAll?: boolean;
  /** It can read the working files. */
  readsFiles?: boolean;
  /**
   * A model's `answer` is not kept against a comment, and a `write` under `forEach` is kept item by item. A `read` is
   * never kept, because the world may have changed.
   */
  kind: "answer" | "decision" | "write" | "read" | "message";
  /** It is kept under `redo` too. */
  outlivesRedo?: boolean;
}

/** A behaviour for each node type. `nodes/behaviours.ts` has the real one, and `step` is given it. */
export type Behaviours = { [Type in NodeType]: NodeBehaviour<NodeOf<Type>> };

export function behaviourOf({ behaviours }: Pick<Instance, "behaviours">, node: Node): NodeBehaviour {
  return behaviours[node.type];
}

/** The nodes whose schema has this key. */
export type NodeWith<Key extends string, One = Node> = One extends unknown
  ? Key extends keyof One
    ? One
    : never
  : never;

type SharedKeys = Partial<
  Pick<NodeWith<"forEach">, "title" | "next" | "preserve" | "compress" | "forEach" | "selfApproval"> &
    Pick<NodeWith<"onTimeout">, "onTimeout">
>;

/** The keys that only some types have, and that mean the same wherever they appear. */
export function sharedKeysOf(node: Node): SharedKeys {
  return node;
}

/** A vote under way. Methods that return an action have only checked: they throw a refusal, or change nothing yet. */
export interface Vote {
  /** Everyone who has a vote, cast or not. */
  voters: string[];
  /** Those who may settle the task alone. */
  overseers: string[];
  /** Whether some of the voters are enough. */
  isQuorum: boolean;
  /** The votes so far that came with a comment, each as `{ by, decision, comment }`. */
  remarks: JsonObject[];
  hasVoted(person: string): boolean;
  cast(seat: string, reply: Reply): void;
  planVoters(voters: string[]): () => void;
  /** Closes the task if the votes cast so far now settle it. */
  count(): void;
  planRetraction(actor: string): () => void;
}
