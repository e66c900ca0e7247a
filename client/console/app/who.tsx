/** Who is using the console, and the way to sign out or to act as somebody else. */

import { ChevronsUpDown, UserRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { discardDrafts } from "../forms/drafts.ts";
import { t } from "../language/language.ts";
import { ChoosePerson } from "../parts/choose-person.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { Avatar } from "../parts/people.tsx";
import { personName } from "../server/people.ts";
import { signOut, useMe } from "../server/session.ts";
import { discardUnsaved } from "../server/unsaved.ts";

function leave(): void {
  discardDrafts();
  discardUnsaved();
  signOut();
}

export function Who(): ReactNode {
  const { actor, roles, signedIn, tenant } = useMe();
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" className="who" onClick={() => setOpen(true)} aria-haspopup="dialog">
        {actor ? <Avatar name={actor} /> : <UserRound />}
        <span>
          <b>{actor ? personName(actor) : t("Choose a person")}</b>
          <small>{roles.join(", ") || (signedIn ? tenant : t("No sign-in"))}</small>
        </span>
        <ChevronsUpDown />
      </button>
      {isOpen && (
        <Dialog title={signedIn ? personName(actor ?? "") : t("Who are you acting as?")} onClose={() => setOpen(false)}>
          {signedIn ? (
            <>
              <p className="muted">{t("Signing out also discards the drafts on this device.")}</p>
              <button type="button" className="button" onClick={leave}>
                {t("Sign out")}
              </button>
            </>
          ) : (
            <ChoosePerson onChosen={() => setOpen(false)} />
          )}
        </Dialog>
      )}
    </>
  );
}
