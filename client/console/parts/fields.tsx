/** Labelled controls for the console's own dialogs. The fields of a process's forms are in `forms/`. */
import { Paperclip, Upload } from "lucide-react";
import { type ReactNode, useId } from "react";
import { sizeText } from "../language/format.ts";
import { t } from "../language/language.ts";

interface LabelledProps {
  label: string;
  hint?: string;
  optional?: boolean;
  problem?: string | false;
  children(control: { id: string; "aria-describedby": string | undefined; "aria-invalid": boolean }): ReactNode;
}

export function Labelled({ label, hint, optional, problem, children }: LabelledProps): ReactNode {
  const id = useId();
  const note = problem || hint;
  return (
    <div className="field">
      <label htmlFor={id}>
        {label}
        {optional && <small> {t("optional")}</small>}
      </label>
      {children({ id, "aria-describedby": note ? `${id}note` : undefined, "aria-invalid": Boolean(problem) })}
      {note && (
        <small id={`${id}note`} className={problem ? "problem" : undefined} role={problem ? "alert" : undefined}>
          {note}
        </small>
      )}
    </div>
  );
}

interface ChooseProps {
  label: string;
  hint?: string;
  /** Each is a value and its name. */
  options: string[][];
  value: string | undefined;
  onChange(value: string): void;
}

export function Choose({ options, value = "", onChange, ...words }: ChooseProps): ReactNode {
  return (
    <Labelled {...words}>
      {(control) => (
        <select {...control} value={value} onChange={(event) => onChange(event.target.value)}>
          {options.map(([option, name]) => (
            <option key={option} value={option}>
              {name}
            </option>
          ))}
        </select>
      )}
    </Labelled>
  );
}

export function Tick(props: { label: string; checked: boolean; onChange(checked: boolean): void }): ReactNode {
  return (
    <label className="tick">
      <input type="checkbox" checked={props.checked} onChange={(event) => props.onChange(event.target.checked)} />
      {props.label}
    </label>
  );
}

interface PickerProps extends Omit<LabelledProps, "children"> {
  accept?: string;
  multiple?: boolean;
  files: File[];
  onChange(files: File[]): void;
}

/** The files stay in the browser until the dialog sends them. */
export function FilePicker({ accept, multiple, files, onChange, ...words }: PickerProps): ReactNode {
  const size = sizeText(files.reduce((sum, file) => sum + file.size, 0));
  const chosen = files.length === 1 ? files[0]?.name : t("{n} file|{n} files", { n: files.length });
  return (
    <Labelled {...words}>
      {(control) => (
        <div className={files.length > 0 ? "drop filled" : "drop"}>
          <input
            {...{ ...control, accept, multiple }}
            type="file"
            onChange={({ target }) => {
              if (target.files?.length) onChange([...target.files]);
              // So that the same file can be chosen again once it has been mended.
              target.value = "";
            }}
          />
          {files.length > 0 ? <Paperclip /> : <Upload />}
          <span role="status">
            {files.length > 0
              ? `${chosen} · ${size}`
              : t(multiple ? "Choose files, or drop them here" : "Choose a file, or drop one here")}
          </span>
        </div>
      )}
    </Labelled>
  );
}

export function CommentField(props: { label: string; value: string; onChange(text: string): void }): ReactNode {
  return (
    <Labelled label={props.label} optional>
      {(control) => <textarea {...control} value={props.value} onChange={(e) => props.onChange(e.target.value)} />}
    </Labelled>
  );
}

interface OptionsProps<Key> {
  legend: string;
  options: { key: Key; title: ReactNode; text?: string }[];
  chosen: Key | undefined;
  onChoose(key: NoInfer<Key>): void;
}

export function Options<Key extends string | number>({
  legend,
  options,
  chosen,
  onChoose,
}: OptionsProps<Key>): ReactNode {
  const name = useId();
  return (
    <fieldset className="field options">
      <legend>{legend}</legend>
      {options.map(({ key, title, text }) => (
        <label key={key}>
          <input type="radio" name={name} checked={key === chosen} onChange={() => onChoose(key)} />
          <span>
            <b>{title}</b>
            {text && <small>{text}</small>}
          </span>
        </label>
      ))}
    </fieldset>
  );
}
