import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { t } from "../language/language.ts";
import type { Drafting } from "./drafts.ts";

/** Says that there is a draft, and offers to discard it. */
export function DraftNote({ drafting: { draft, isSaved, discard } }: { drafting: Drafting }): ReactNode {
  if (!draft) return null;
  return (
    <small className="row apart">
      <span role="status">
        <Check /> {t(isSaved ? "Draft saved on this device" : "This browser cannot keep the draft")}
      </span>
      <button type="button" className="link" onClick={discard}>
        {t("Discard")}
      </button>
    </small>
  );
}
