import type { SqlValue } from "../../infra/database/database.ts";
import { storable } from "./columns.ts";

/** A `where` clause with only the conditions that apply, and the values of its statement. */
export class Conditions {
  readonly values: SqlValue[] = [];
  readonly #parts: string[] = [];

  /** Gives the placeholder. */
  bind(value: string | number | boolean | readonly string[]): string {
    const isText = typeof value === "string";
    return `$${this.values.push(isText ? storable(value) : typeof value === "object" ? value.map(storable) : value)}`;
  }

  add(condition: string): this {
    this.#parts.push(condition);
    return this;
  }

  given(value: Parameters<Conditions["bind"]>[0] | undefined, condition: (placeholder: string) => string): this {
    return value === undefined ? this : this.add(condition(this.bind(value)));
  }

  toString(): string {
    return this.#parts.join(" and ") || "true";
  }
}
