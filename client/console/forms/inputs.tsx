/** The control for each kind of single value. */
import { useMutation } from "@tanstack/react-query";
import { Paperclip, Upload } from "lucide-react";
import { type AriaAttributes, type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { FileRef } from "../../../workflows/contract/files.ts";
import { isEqual, type JsonObject, own } from "../../../workflows/contract/json.ts";
import { sizeText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { choicesOf, fieldOf, type Kind } from "../parts/json-schema.ts";
import { choiceName, fileName, isFile } from "../parts/plain-text.ts";
import { Refusal } from "../parts/states.tsx";
import { postFile } from "../server/request.ts";
import { type Answer, anythingFrom, numberFrom } from "./answers.ts";

const TYPES: Record<string, string> = { date: "date", email: "email", uri: "url", password: "password" };
const ONE_LINE_CHARS = 120;
/** A text of no stated length gets several lines if its name suggests prose. */
const PROSE =
  /request|question|description|comment|reason|message|note|text|detail|summary|answer|body|content|说明|内容|原因/i;

interface InputProps {
  schema: JsonObject;
  kind: Kind;
  label: string;
  control: AriaAttributes & { id: string };
  value: Answer;
  onChange(value: Answer): void;
}

export function Input(props: InputProps): ReactNode {
  const { schema, kind, control, value, onChange } = props;
  if (kind === "file") return <FileInput {...props} />;
  if (kind === "text") return <TextInput {...props} />;
  if (kind === "yesNo")
    return <input {...control} type="checkbox" checked={value === true} onChange={(e) => onChange(e.target.checked)} />;
  if (kind !== "choice") return <ParsedInput {...props} />;
  const choices = choicesOf(schema) ?? [];
  const chosen = choices.findIndex((choice) => isEqual(choice.value, value));
  return (
    <select {...control} value={chosen} onChange={(event) => onChange(choices[Number(event.target.value)]?.value)}>
      <option value={-1}>{t("Choose…")}</option>
      {choices.map((choice, at) => (
        <option key={JSON.stringify(choice.value)} value={at}>
          {choiceName(choice)}
        </option>
      ))}
    </select>
  );
}

function localMoment(instant: string): string {
  const date = new Date(instant);
  const shifted = date.getTime() - date.getTimezoneOffset() * 60_000;
  return Number.isNaN(shifted) ? "" : new Date(shifted).toISOString().slice(0, 16);
}

function TextInput({ schema, label, control, value, onChange }: InputProps): ReactNode {
  const text = value === undefined ? "" : String(value);
  const { format, maxLength, pattern, examples } = schema;
  const placeholder = Array.isArray(examples) && typeof examples[0] === "string" ? examples[0] : undefined;
  if (format === "date-time") {
    const instant = (local: string): Answer => (Date.parse(local) ? new Date(local).toISOString() : undefined);
    const change = (local: string): void => onChange(instant(local));
    return (
      <input {...control} type="datetime-local" value={localMoment(text)} onChange={(e) => change(e.target.value)} />
    );
  }
  const shared = { ...control, placeholder, value: text };
  if (format || pattern || Number(maxLength) <= ONE_LINE_CHARS)
    return <input {...shared} type={own(TYPES, String(format)) ?? "text"} onChange={(e) => onChange(e.target.value)} />;
  // It grows with its text, so that nothing that is pasted loses its line breaks.
  return (
    <textarea
      {...shared}
      className={maxLength || PROSE.test(label) ? "" : "line"}
      onChange={(e) => onChange(e.target.value)}
    />
  );
}

/** What was typed stays as it was typed, for as long as it stands for the value. */
function ParsedInput({ kind, control, value, onChange }: InputProps): ReactNode {
  const parse = kind === "number" ? numberFrom : anythingFrom;
  const [typed, setTyped] = useState("");
  const written = typeof value === "string" && parse(value) === value ? value : (JSON.stringify(value, null, 2) ?? "");
  const shared = {
    ...control,
    value: isEqual(parse(typed) ?? undefined, value ?? undefined) ? typed : written,
    onChange: ({ target }: { target: { value: string } }): void => {
      setTyped(target.value);
      onChange(parse(target.value));
    },
  };
  return kind === "number" ? (
    <input {...shared} inputMode="decimal" autoComplete="off" />
  ) : (
    <textarea {...shared} className="line" />
  );
}

function FileInput({ schema, control, value, onChange }: InputProps): ReactNode {
  // Other fields may change while the file is on its way, and the older callback would undo that.
  const latest = useRef(onChange);
  useLayoutEffect(() => {
    latest.current = onChange;
  });
  const upload = useMutation({
    mutationKey: ["upload"],
    mutationFn: (file: File) => postFile<FileRef>(["files"], file),
    onSuccess: (file) => latest.current(file),
  });
  const accept = choicesOf(fieldOf(schema, "mediaType"))?.map((choice) => choice.value);
  return (
    <>
      <div className={isFile(value) ? "drop filled" : "drop"} aria-busy={upload.isPending}>
        <input
          {...control}
          type="file"
          accept={accept?.join(",")}
          onChange={({ target }) => {
            if (target.files?.[0]) upload.mutate(target.files[0]);
            target.value = "";
          }}
        />
        {isFile(value) ? <Paperclip /> : <Upload />}
        <span role="status">
          {upload.isPending && t("Uploading…")}
          {!upload.isPending &&
            (isFile(value) ? `${fileName(value)} · ${sizeText(value.size)}` : t("Choose a file, or drop one here"))}
        </span>
        {isFile(value) && (
          <button type="button" className="link" onClick={() => onChange(undefined)}>
            {t("Remove")}
          </button>
        )}
      </div>
      <Refusal error={upload.error} />
    </>
  );
}
