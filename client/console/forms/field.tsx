/** One field of a form, with the fields inside it. */
import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useId } from "react";
import { isEqual, isObject, type JsonObject, own, toJson } from "../../../workflows/contract/json.ts";
import { t } from "../language/language.ts";
import { Tick } from "../parts/fields.tsx";
import {
  choicesOf,
  fieldOf,
  isRequired,
  itemOf,
  keysOf,
  kindOf,
  listIn,
  objectIn,
  titleOf,
} from "../parts/json-schema.ts";
import { choiceName, isFile } from "../parts/plain-text.ts";
import { Value } from "../parts/value.tsx";
import { type Answer, childPath, initialAnswer, type Problems } from "./answers.ts";
import { Input } from "./inputs.tsx";

interface FieldProps {
  schema: JsonObject;
  label: string;
  path: string;
  required: boolean;
  value: Answer;
  problems: Problems;
  onChange(value: Answer): void;
}

export function Field(props: FieldProps): ReactNode {
  const { schema, label, path, required, value, problems, onChange } = props;
  const id = useId();
  const kind = kindOf(schema);
  if (kind === "group" && path === "") return <Group {...props} />;

  const problem = problems.get(path);
  const name = (
    <>
      {label}
      {!required && kind !== "yesNo" && <small> {t("optional")}</small>}
    </>
  );
  const hint = typeof schema.description === "string" && <small id={`${id}hint`}>{schema.description}</small>;
  const complaint = problem && (
    <small id={`${id}problem`} className="problem">
      {problem}
    </small>
  );
  const describedBy = [hint && `${id}hint`, problem && `${id}problem`].filter(Boolean).join(" ") || undefined;
  if (kind === "group" || kind === "list" || kind === "several") {
    const Inside = { group: Group, list: Items, several: Several }[kind];
    return (
      <fieldset className="field" data-kind={kind} aria-describedby={describedBy} data-invalid={problem}>
        <legend>{name}</legend>
        {hint}
        <Inside {...props} />
        {complaint}
      </fieldset>
    );
  }
  const control = { id, "aria-describedby": describedBy, "aria-invalid": Boolean(problem), "aria-required": required };
  // An earlier answer that is kept in a file cannot be edited in place.
  const isStored = isFile(value) && kind !== "file";
  // A phone's date picker has no way back to no date.
  const canClear = !required && (isStored || (Boolean(value) && String(schema.format).startsWith("date")));
  return (
    <div className="field" data-kind={kind}>
      <label htmlFor={id}>{name}</label>
      {hint}
      {isStored && <Value value={value} />}
      <Input {...{ schema, kind, label, control, onChange }} value={isStored ? undefined : value} />
      {canClear && (
        <button
          type="button"
          className="link"
          aria-label={t("Clear {name}", { name: label })}
          onClick={() => onChange(undefined)}
        >
          {t("Clear")}
        </button>
      )}
      {complaint}
    </div>
  );
}

function Group({ schema, path, value, problems, onChange }: FieldProps): ReactNode {
  return (
    <div className="stack">
      {keysOf(schema).map((key) => (
        <Field
          key={key}
          schema={fieldOf(schema, key)}
          label={titleOf(fieldOf(schema, key), key)}
          path={childPath(path, key)}
          required={isRequired(schema, key)}
          value={own(objectIn(value), key)}
          problems={problems}
          onChange={(field) => onChange(toJson({ ...(isObject(value) && value), [key]: field }))}
        />
      ))}
    </div>
  );
}

function Items({ schema, label, path, value, problems, onChange }: FieldProps): ReactNode {
  const items = listIn(value);
  const item = itemOf(schema);
  const nameAt = (at: number): string => `${typeof item.title === "string" ? item.title : label} ${at + 1}`;
  return (
    <>
      {[...items.entries()].map(([at, one]) => (
        <div key={at} className="item">
          <Field
            {...{ schema: item, label: nameAt(at), path: childPath(path, at), required: true, problems }}
            value={one ?? undefined}
            onChange={(next) => onChange(items.with(at, next ?? null))}
          />
          <button
            type="button"
            className="button quiet icon"
            aria-label={t("Remove {name}", { name: nameAt(at) })}
            onClick={() => onChange(items.toSpliced(at, 1))}
          >
            <Trash2 />
          </button>
        </div>
      ))}
      {items.length !== schema.maxItems && (
        <button type="button" className="button add" onClick={() => onChange([...items, initialAnswer(item) ?? null])}>
          <Plus />
          {t("Add")}
        </button>
      )}
    </>
  );
}

function Several({ schema, value, onChange }: FieldProps): ReactNode {
  const chosen = listIn(value);
  return choicesOf(itemOf(schema))?.map((choice) => {
    const others = chosen.filter((one) => !isEqual(one, choice.value));
    return (
      <Tick
        key={JSON.stringify(choice.value)}
        label={choiceName(choice)}
        checked={others.length < chosen.length}
        onChange={(isTicked) => onChange(isTicked ? [...others, choice.value] : others)}
      />
    );
  });
}
