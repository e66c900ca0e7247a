import { useIsMutating } from "@tanstack/react-query";
import { type ReactNode, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Json, JsonObject } from "../../../workflows/contract/json.ts";
import { t } from "../language/language.ts";
import { kindOf, simplified } from "../parts/json-schema.ts";
import { type Answer, finalAnswer, initialAnswer, problemsOf } from "./answers.ts";
import { Field } from "./field.tsx";

interface FormOptions {
  defaults?: Json | undefined;
  /** An answer that was begun earlier. */
  draft?: Answer;
  onChange?(answer: Answer): void;
}

export interface Form {
  fields: ReactNode;
  /** What to send, if nothing is wrong. Otherwise the problems show, and the first of them has the focus. */
  check(options?: { mayBeEmpty?: boolean }): { data: Answer } | undefined;
}

export function useForm(given: JsonObject | undefined, { defaults, draft, onChange }: FormOptions = {}): Form {
  const schema = simplified(given ?? {});
  const initial = initialAnswer(schema, defaults);
  const [changed, setChanged] = useState(draft === undefined ? undefined : { answer: draft as Answer });
  const [isChecked, setChecked] = useState(false);
  const isUploading = useIsMutating({ mutationKey: ["upload"] }) > 0;
  const box = useRef<HTMLDivElement>(null);
  const answer = changed ? changed.answer : initial;
  const required = kindOf(schema) !== "anything";
  const data = finalAnswer(schema, answer, required, initial);
  const problems = problemsOf(schema, data, required);
  const change = (next: Answer): void => {
    setChanged({ answer: next });
    onChange?.(next);
  };
  return {
    fields: given && (
      <div ref={box} className="stack">
        <Field
          {...{ schema, required, path: "", value: answer, onChange: change }}
          label={typeof schema.title === "string" ? schema.title : t("Value")}
          problems={isChecked ? problems : new Map()}
        />
        {isChecked && isUploading && <p role="alert">{t("Wait until the file has been uploaded.")}</p>}
      </div>
    ),
    check({ mayBeEmpty = false } = {}) {
      if (!given || (mayBeEmpty && finalAnswer(schema, answer, false) === undefined)) return { data: undefined };
      if (problems.size === 0 && !isUploading) return { data };
      flushSync(() => setChecked(true));
      box.current?.querySelector<HTMLElement>("[aria-invalid=true], [data-invalid] :is(input, button)")?.focus();
      return undefined;
    },
  };
}
