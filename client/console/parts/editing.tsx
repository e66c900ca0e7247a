/** The pieces of the dialogs in which people write and import documents and knowledge. */
import { Paperclip, Upload } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { sizeText } from "../language/format.ts";
import { t } from "../language/language.ts";
import type { Unsaved } from "../server/unsaved.ts";

interface OpensProps {
  className?: string;
  dialog(close: () => void): ReactNode;
  children: ReactNode;
}

/** A button, and the dialog that it opens. */
export function Opens({ className = "button", dialog, children }: OpensProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" className={className} onClick={() => setOpen(true)}>
        {children}
      </button>
      {isOpen && dialog(() => setOpen(false))}
    </>
  );
}

interface LabelledProps {
  label: string;
  hint?: string;
  optional?: boolean;
  problem?: string | false;
  children(control: { id: string; "aria-describedby": string; "aria-invalid": boolean }): ReactNode;
}

export function Labelled({ label, hint, optional, problem, children }: LabelledProps): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>
        {label}
        {optional && <small> {t("optional")}</small>}
      </label>
      {children({ id, "aria-describedby": `${id}note`, "aria-invalid": Boolean(problem) })}
      {(problem || hint) && (
        <small id={`${id}note`} className={problem ? "problem" : undefined} role={problem ? "alert" : undefined}>
          {problem || hint}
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

export function DraftNote({ draft, onDiscard }: { draft: Unsaved<unknown>; onDiscard(): void }): ReactNode {
  if (draft.value === undefined) return null;
  const discard = (): void => {
    draft.set(undefined);
    onDiscard();
  };
  return (
    <small className="row apart">
      {t(draft.isLasting ? "Draft saved on this device" : "This browser cannot keep the draft")}
      <button type="button" className="link" onClick={discard}>
        {t("Discard")}
      </button>
    </small>
  );
}
