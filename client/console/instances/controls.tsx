/** What can be done to a whole instance. */
import { Ban, ExternalLink, Pause, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isClosed, type StatusName } from "../../../workflows/contract/instance.ts";
import { t } from "../language/language.ts";
import { Ask } from "../parts/dialog.tsx";
import { Refusal } from "../parts/states.tsx";
import { useCommand } from "../server/commands.ts";
import { isAdmin, seesAll, useMe } from "../server/session.ts";
import { pathTo } from "../shell/address.tsx";

/** `isOwn`: the person started this very instance, and no other instance called it. */
export function Controls({ id, status, isOwn }: { id: string; status: StatusName; isOwn: boolean }): ReactNode {
  const me = useMe();
  const [hold, cancel] = [useCommand(id), useCommand(id)];
  const [isAsking, setAsking] = useState(false);
  const isPaused = status === "paused";
  const { ui, namespace = "" } = me.temporal ?? {};
  const close = (): void => setAsking(false);
  return (
    <>
      {!isClosed(status) && isAdmin(me) && (
        <button
          type="button"
          className="button"
          aria-busy={hold.isPending}
          onClick={() => hold.mutate({ command: isPaused ? "resume" : "pause" })}
        >
          {isPaused ? <Play /> : <Pause />}
          {t(isPaused ? "Resume" : "Pause")}
        </button>
      )}
      {!isClosed(status) && (isAdmin(me) || isOwn) && (
        <button type="button" className="button" onClick={() => setAsking(true)}>
          <Ban />
          {t("Cancel…")}
        </button>
      )}
      {ui && seesAll(me) && (
        <a
          className="button"
          href={ui.replace(/\/$/, "") + pathTo(["namespaces", namespace, "workflows", id])}
          target="_blank"
          rel="noreferrer"
        >
          {t("Open in Temporal")}
          <ExternalLink />
        </a>
      )}
      <Refusal error={hold.error} />
      {isAsking && (
        <Ask
          title={t("Cancel this instance?")}
          action={t("Cancel the instance")}
          danger
          sending={cancel}
          onSubmit={() => cancel.mutate({ command: "cancel" }, { onSuccess: close })}
          onClose={close}
        >
          <p>{t("This ends the instance, and cannot be undone.")}</p>
        </Ask>
      )}
    </>
  );
}
