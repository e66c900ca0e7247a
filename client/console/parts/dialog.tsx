import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { t } from "../language/language.ts";
import { Refusal } from "./states.tsx";

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** Open while it is rendered. The browser traps the focus, closes it on Escape and gives the focus back. */
export function Dialog({ title, wide, onClose, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("input:not([type=radio]), input:checked, select, textarea")?.focus();
    return () => element?.close();
  }, []);
  return createPortal(
    <dialog
      ref={dialog}
      className={wide ? "wide" : undefined}
      aria-labelledby={id}
      onClose={(event) => event.target === dialog.current && !dialog.current?.open && onClose()}
    >
      <div className="dialog-head">
        <h2 id={id}>{title}</h2>
        <button type="button" className="button quiet icon" aria-label={t("Close")} onClick={onClose}>
          <X />
        </button>
      </div>
      <div className="stack">{children}</div>
    </dialog>,
    document.body,
  );
}

interface AskProps extends DialogProps {
  action: string;
  danger?: boolean;
  sending: { isPending: boolean; error: Error | null };
  onSubmit(): void;
}

/** A dialog that ends in one action, and stays open to show its refusal. */
export function Ask({ action, danger, sending, onSubmit, children, ...dialog }: AskProps): ReactNode {
  return (
    <Dialog {...dialog}>
      <form
        className="stack"
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          if (!sending.isPending) onSubmit();
        }}
      >
        {children}
        <Refusal error={sending.error} />
        <div className="row end">
          <button type="button" className="button" onClick={dialog.onClose}>
            {t("Not now")}
          </button>
          <button type="submit" className={danger ? "button danger" : "button primary"} aria-busy={sending.isPending}>
            {action}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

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
