/** The definition format with its node ids narrowed to `Id`. */
import type { Json } from "../../../workflows/contract/json.ts";
import type { WholeSource } from "../../../workflows/definition/schema.ts";
import type { PatternName, PatternNodeId } from "../../../workflows/patterns/patterns.ts";

type EdgeKey = "to" | "back" | "else";

/** Any form of a route, or of a branch. */
type Route<T, Id> = T extends string
  ? Id
  : T extends readonly (infer Edge)[]
    ? readonly Route<Edge, Id>[]
    : { [Key in keyof T]: Key extends EdgeKey ? Route<T[Key], Id> : Frozen<T[Key]> };

/** The keys that name nodes. `T` is a definition, a node or a room. */
type Naming<T, Id> = {
  [Key in keyof T]: Key extends "start" | "next" | "onTimeout" | "join"
    ? Route<T[Key], Id>
    : Key extends "onError"
      ? Route<T[Key], Id> | "incident" | "fail"
      : Key extends "decisions" | "branches"
        ? Record<string, Route<T[Key][keyof T[Key]], Id>>
        : Key extends "rooms"
          ? Record<string, Naming<T[Key][keyof T[Key]], Id>>
          : Frozen<T[Key]>;
};

export type FrozenJson =
  null | boolean | number | string | readonly FrozenJson[] | { readonly [key: string]: FrozenJson };

/** A literal is inferred with read-only lists. */
type Frozen<T> = Json extends T
  ? FrozenJson
  : T extends readonly (infer Item)[]
    ? readonly Frozen<Item>[]
    : { [Key in keyof T]: Frozen<T[Key]> };

type Head<Id> = Naming<Omit<WholeSource, "nodes">, Id>;
type Node<Id> = Naming<WholeSource["nodes"][string], Id>;

/** Null removes one of a pattern's keys. */
type Changes<T> = { [Key in keyof T]?: T[Key] | null };

/** A node that the pattern lacks needs a type, or a node to copy. */
type PatternShape<Id extends string, Original> = Changes<Omit<Head<Id>, "name" | "vars" | "context">> & {
  name: string;
  extends: PatternName;
  vars?: Changes<Head<Id>["vars"]> | null;
  context?: Changes<Head<Id>["context"]> | null;
  nodes?: {
    [Key in Id | (Original & string)]?: Key extends Original
      ? (Changes<Node<Id>> & { extends?: Original }) | null
      : Node<Id> | (Changes<Node<Id>> & { extends: Original });
  };
};

type NodesOf<D> = D extends { nodes: infer Nodes } ? Nodes : Record<never, never>;
type Inherited<D> = D extends { extends: infer Name extends PatternName } ? PatternNodeId<Name> : never;
type Removed<Nodes> = { [Key in keyof Nodes]: Nodes[Key] extends null ? Key : never }[keyof Nodes];

export type IdOf<D> = Exclude<(keyof NodesOf<D> & string) | Inherited<D>, Removed<NodesOf<D>>>;

export type ShapeOf<D> = D extends { extends: string }
  ? PatternShape<IdOf<D>, Inherited<D>>
  : Head<IdOf<D>> & { extends?: PatternName; nodes: Record<string, Node<IdOf<D>>> };

type KeysOf<Shape> = Shape extends unknown ? keyof Shape : never;
type At<Shape, Key> = Shape extends unknown ? (Key extends keyof Shape ? Shape[Key] : never) : never;
type Fitting<T, Shape> = Shape extends object ? (T extends Shape ? Shape : never) : never;

/** The keys of `T` that `Shape` lacks, at any depth. The compiler does not look for these in an inferred argument. */
export type StrayKeys<T, Shape> = FrozenJson extends Shape
  ? never
  : T extends readonly (infer Item)[]
    ? StrayKeys<Item, At<Extract<Shape, readonly unknown[]>, number>>
    : T extends object
      ? {
          [Key in keyof T]-?: Key extends KeysOf<Fitting<T, Shape>>
            ? StrayKeys<T[Key], At<Fitting<T, Shape>, Key>>
            : Key;
        }[keyof T]
      : never;
