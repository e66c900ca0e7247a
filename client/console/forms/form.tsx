import { useIsMutating } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { isEqual, type Json, type JsonObject } from "../../../workflows/contract/json.ts";
import { t } from "../language/language.ts";
import { kindOf, simplified } from "../parts/json-schema.ts";
import { type Answer, finalAnswer, initialAnswer, problemsOf } from "./answers.ts";
import { resumed, type Typed } from "./drafts.ts";
import { Field } from "./field.tsx";
import { refusedFields } from "./refusals.ts";

interface FormOptions {
  defaults?: Json | undefined;
  /** With `onTyped`, the caller keeps what is typed, as `useDraft` does. */
  typed?: Typed | undefined;
  onTyped?(typed: Typed): void;
  /** The server's answer to what was last sent. */
  error?: Error | null;
}

export interface Form {
  fields: ReactNode;
  /** The option `error`, unless all that it says is shown beside the fields. */
  error: Error | null;
  /** What to send, if nothing is wrong. Otherwise the problems show, and the first of them has the focus. */
  check(options?: { mayBeEmpty?: boolean }): { data: Answer } | undefined;
}

function focusProblem(box: HTMLElement | null): void {
  box?.querySelector<HTMLElement>("[aria-invalid=true], [data-invalid] :is(input, textarea, button)")?.focus();
}

export function useForm(given: JsonObject | undefined, options: FormOptions = {}): Form {
  const [own, setOwn] = useState<Typed>();
  const { defaults, typed = own, onTyped = setOwn, error = null } = options;
  const schema = simplified(given ?? {});
  const initial = initialAnswer(schema, defaults);
  const [checked, setChecked] = useState<{ data: Answer }>();
  const isUploading = useIsMutating({ mutationKey: ["upload"] }) > 0;
  const box = useRef<HTMLDivElement>(null);
  const answer = typed ? resumed(typed, initial) : initial;
  const required = kindOf(schema) !== "anything" || given?.["x-required"] === true;
  const data = finalAnswer(schema, answer, required, initial);
  const problems = problemsOf(schema, data, required);
  const refused = refusedFields(given && error, schema, checked?.data);
  const shown = new Map([...(isEqual(checked?.data, data) ? refused.problems : []), ...problems]);
  useEffect(() => {
    if (error) focusProblem(box.current);
  }, [error]);
  return {
    error: refused.isWhole ? null : error,
    fields: given && (
      <div ref={box} className="stack">
        <Field
          {...{ schema, required, path: "", value: answer }}
          onChange={(next) => onTyped({ answer: next, over: initial })}
          label={typeof schema.title === "string" ? schema.title : t("Value")}
          problems={checked ? shown : new Map()}
        />
        {checked && isUploading && <p role="alert">{t("Wait until the file has been uploaded.")}</p>}
      </div>
    ),
    check({ mayBeEmpty = false } = {}) {
      if (!given || (mayBeEmpty && finalAnswer(schema, answer, false) === undefined)) return { data: undefined };
      flushSync(() => setChecked({ data }));
      if (problems.size === 0 && !isUploading) return { data };
      focusProblem(box.current);
      return undefined;
    },
  };
}
