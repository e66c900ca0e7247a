/** The variables that a `call` hands to the child that stands for a subprocess. */
import type { JsonObject } from "../../../../workflows/contract/json.ts";
import { member, optionalMember, template, type Value } from "../expressions/cel.ts";
import type { Element } from "../reading/model.ts";
import type { Parent, Variables } from "./variables.ts";

/** Writes the call's `input` into `keys` as the child reads variables. `item` names the element of a multi-instance. */
export function parentFor(at: Element, keys: JsonObject, variables: Variables, item: string = ""): Parent {
  const passed = new Map<string, string>();
  const locals = new Map<string, Value>(item ? [[item, { cel: "item" }]] : []);
  return {
    variables,
    pass(name, use, presumesInput) {
      const { cel, kind } = variables.read(name, use, { at, presumesInput, locals });
      passed.set(name, cel);
      const isAllInput = [...passed].every(([one, source]) =>
        [member, optionalMember].some((of) => of("input", one) === source),
      );
      if (isAllInput && keys.input === template("input")) return { cel, kind };
      keys.input = Object.fromEntries([...passed].map(([one, source]) => [one, template(source)]));
      return { cel: member("input", name), kind };
    },
  };
}
