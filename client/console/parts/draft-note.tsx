/** Says that there is a draft, and offers to discard it. */
import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { t } from "../language/language.ts";
import type { Unsaved } from "../server/unsaved.ts";

export function DraftNote({ isSaved, discard }: { isSaved: boolean; discard(): void }): ReactNode {
  return (
    <small className="row apart">
      <span role="status">
        {isSaved && <Check />} {t(isSaved ? "Draft saved on this device" : "This browser cannot keep the draft")}
      </span>
      <button type="button" className="link" onClick={discard}>
        {t("Discard")}
      </button>
    </small>
  );
}

/** In a dialog, which `onDiscard` closes. */
export function UnsavedNote({ unsaved, onDiscard }: { unsaved: Unsaved<unknown>; onDiscard(): void }): ReactNode {
  const discard = (): void => {
    unsaved.set(undefined);
    onDiscard();
  };
  return unsaved.value !== undefined && <DraftNote isSaved={unsaved.isLasting} discard={discard} />;
}
