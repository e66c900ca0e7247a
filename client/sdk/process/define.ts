import type { Json } from "../../../workflows/contract/json.ts";
import type { DefinitionSource } from "../../../workflows/definition/schema.ts";
import type { CitedIds } from "./citations.ts";
import type { IdOf, ShapeOf, StrayKeys } from "./shape.ts";
import type { InputOf, ResultOf } from "./values.ts";

/** All that a client needs of a process. `~types` exists only for the compiler. */
export interface ProcessRef<Input = Json, Value = Json, Id extends string = string> {
  readonly name: string;
  readonly "~types"?: { input: Input; result: Value; node: Id };
}

export type Process<Input = Json, Value = Json, Id extends string = string> = DefinitionSource &
  ProcessRef<Input, Value, Id>;

export type ProcessInput<P extends ProcessRef<unknown, unknown>> = NonNullable<P["~types"]>["input"];
export type ProcessResult<P extends ProcessRef<unknown, unknown>> = NonNullable<P["~types"]>["result"];

/** The input may be left out where `{}` would do. */
export type StartArguments<Input, Options> =
  Record<never, never> extends Input ? [input?: Input, options?: Options] : [input: Input, options?: Options];

/** Through `infer`, so that the compiler does not unfold the searches before it has a definition. */
type Faults<D> = [Exclude<CitedIds<D>, IdOf<D>>, StrayKeys<D, ShapeOf<D>>] extends [infer Id, infer Key]
  ? `an expression reads ${Id & string}, which is not a node` | `${Key & string} is not a key`
  : never;

/** `D` itself if it is sound. Otherwise a type that it does not fit, so that the error stands where the fault is. */
type Checked<D> = [D, Faults<D>] extends [ShapeOf<D>, never] ? D : Demanded<D>;
type Demanded<D> = ShapeOf<D> & Record<Faults<D>, never>;

/** Only adds types: node ids are checked, and `start` and `result` get theirs from the definition. */
export function defineProcess<const D>(definition: Checked<D>): Process<InputOf<D>, ResultOf<D>, IdOf<D>> {
  return definition as DefinitionSource;
}

export function nameOf(process: string | ProcessRef<unknown, unknown>): string {
  return typeof process === "string" ? process : process.name;
}
