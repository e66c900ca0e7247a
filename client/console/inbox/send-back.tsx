import { type ReactNode, useState } from "react";
import { hasCode } from "../../../workflows/contract/errors.ts";
import { nodeTypeOf } from "../graph/node-types.ts";
import { t } from "../language/language.ts";
import { nodeIn, nodeName } from "../language/names.ts";
import { Ask } from "../parts/dialog.tsx";
import { CommentField, Options, Tick } from "../parts/fields.tsx";
import { useCommand } from "../server/commands.ts";
import { isAdmin, useMe } from "../server/session.ts";
import type { AsideProps } from "./decide.tsx";

export function SendBack({ task, process, drafting, onDone, onClose }: AsideProps): ReactNode {
  const me = useMe();
  const sender = useCommand(task.instance);
  const targets = task.backTargets
    .toReversed()
    .map((target) => ({ ...target, type: nodeTypeOf(nodeIn(process, target.node).type) }));
  const working = targets.filter(({ type }) => !type.onlyRoutes);
  const usual = working.find(({ node }) =>
    process?.arcs.some(({ from, to, kind }) => kind === "back" && from === task.node && to === node),
  );
  const [showsAll, setShowsAll] = useState(working.length === 0);
  const [visit, setVisit] = useState((usual ?? working[0] ?? targets[0])?.visit);
  const [then, setThen] = useState<"redo" | "return">("redo");
  const comment = drafting.text("comment");
  const [force, setForce] = useState<boolean>();
  const target = targets.find((one) => one.visit === visit);

  const submit = (): void => {
    const how = { then, force: force || undefined, comment: comment.value.trim() || undefined };
    sender.mutate(
      { command: "routeBack", task: task.id, to: visit, ...how },
      {
        onSuccess() {
          // The forms are kept for the next round.
          drafting.change({ texts: undefined });
          onDone({ text: t("You sent it back to “{step}”.", { step: nodeName(process, target?.node ?? "") }) });
        },
        onError: (error) => hasCode(error, "IRREVERSIBLE") && isAdmin(me) && setForce(false),
      },
    );
  };
  return (
    <Ask title={t("Send back")} action={t("Send back")} sending={sender} onSubmit={submit} onClose={onClose}>
      <Options
        legend={t("To which step?")}
        options={(showsAll ? targets : working).map(({ node, visit: key, type }) => ({
          key,
          title: (
            <>
              <type.icon /> {nodeName(process, node)} <small>{t(type.name)}</small>
            </>
          ),
        }))}
        chosen={visit}
        onChoose={setVisit}
      />
      {!showsAll && working.length < targets.length && (
        <button type="button" className="link" onClick={() => setShowsAll(true)}>
          {t("Also show the steps that only route")}
        </button>
      )}
      <CommentField label={t("What should change?")} {...comment} />
      <Options
        legend={t("And then?")}
        options={[
          { key: "redo", title: t("Go on from there"), text: t("The later steps are done again too.") },
          {
            key: "return",
            title: t("Keep what still holds"),
            text: t("A later step is done again only if the change affects it."),
          },
        ]}
        chosen={then}
        onChoose={setThen}
      />
      {force !== undefined && (
        <Tick
          label={t("Send it back anyway, and leave done what cannot be undone")}
          checked={force}
          onChange={setForce}
        />
      )}
    </Ask>
  );
}
