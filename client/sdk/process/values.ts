/** The types of a definition's input and result, from its JSON Schemas and its `end` nodes. */
import type { FromSchema, JSONSchema } from "json-schema-to-ts";
import type { Json } from "../../../workflows/contract/json.ts";

/** A schema that is not a literal says nothing to the compiler. A `default` is not filled in. */
type Described<Schema> = string extends keyof Schema
  ? Json
  : Schema extends JSONSchema
    ? FromSchema<Schema, { keepDefaultedPropertiesOptional: true }>
    : Json;

export type InputOf<D> = D extends { input: infer Schema extends object } ? Described<Schema> : Json;

type OutputOf<Node> = Node extends { forEach: unknown } | { fallback: unknown }
  ? Json
  : Node extends { type: "agent" }
    ? Node extends { output: infer Schema }
      ? Described<Schema>
      : string
    : Node extends { type: "human"; decisions: infer Decisions }
      ? Node extends { onTimeout: unknown }
        ? Json
        : { decision: keyof Decisions; by: string }
      : Json;

/** Reading a field that is missing, or a field of null, fails the step. So what is read is there. */
type Field<T, Key> = Key extends keyof NonNullable<T>
  ? unknown extends NonNullable<T>[Key]
    ? Json
    : Exclude<NonNullable<T>[Key], undefined>
  : Json;

type Along<T, Path> = Path extends `${infer Key}.${infer Rest}` ? Along<Field<T, Key>, Rest> : Field<T, Path>;

type Trimmed<Text> = Text extends ` ${infer Rest}`
  ? Trimmed<Rest>
  : Text extends `${infer Rest} `
    ? Trimmed<Rest>
    : Text;

/** Anything but a plain path has a key that is not there, and so is `Json`. A node that has not run is null. */
type ValueOf<Expression, D, Nodes> = Expression extends `nodes.${infer Id extends keyof Nodes & string}`
  ? OutputOf<Nodes[Id]> | null
  : Along<
      {
        input: InputOf<D>;
        nodes: { [Id in keyof Nodes]: OutputOf<Nodes[Id]> };
        visits: { [Id in keyof Nodes]: number };
        instance: { id: string };
      },
      Expression
    >;

type Rendered<T, D, Nodes> = string extends T
  ? Json
  : T extends `{{${infer Expression}}}`
    ? ValueOf<Trimmed<Expression>, D, Nodes>
    : T extends `${string}{{${string}`
      ? string
      : { -readonly [Key in keyof T]: Rendered<T[Key], D, Nodes> };

type Ending<Node, D, Nodes> = Node extends { type: "end"; error?: undefined }
  ? Node extends { result: infer Template }
    ? Rendered<Template, D, Nodes>
    : null
  : never;

export type ResultOf<D> = D extends { extends: string }
  ? Json
  : D extends { nodes: infer Nodes }
    ? string extends keyof Nodes
      ? Json
      : Ending<Nodes[keyof Nodes], D, Nodes>
    : Json;
