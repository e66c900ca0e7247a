/** What an admin can do with an entry. Each request names the state that they saw, and can be undone. */
import { Pencil, Undo2 } from "lucide-react";
import type { MouseEvent, ReactNode } from "react";
import type { KnowledgeDetail, Undo, Review as Verdict } from "../../../workflows/contract/knowledge-entries.ts";
import { type Phrase, t } from "../language/language.ts";
import { Ask, Opens } from "../parts/dialog.tsx";
import { CommentField } from "../parts/fields.tsx";
import { Refusal } from "../parts/states.tsx";
import { personName } from "../server/people.ts";
import { useUnsaved } from "../server/unsaved.ts";
import { useChange } from "./changing.ts";
import { CHANGES, MARKS } from "./standing.tsx";
import { Correct } from "./stating.tsx";

type Offer = [decision: Verdict["decision"], name: Phrase];

function offersFor({ status, mark, rival }: KnowledgeDetail): Offer[] {
  if (status === "retired") return [["restore", "Restore it"]];
  const offers: (Offer | false)[] = [
    mark === "promotion" && ["promote", "Share with every process"],
    rival !== undefined && ["replace", "Take the newer value"],
    mark !== null && ["keep", "Keep it as it is"],
    mark === null && status === "dormant" && ["keep", "Use it"],
  ];
  return offers.filter((offer) => offer !== false);
}

function standingOf({ status, mark }: KnowledgeDetail): Phrase {
  if (status === "retired") return "No model is told it. Restoring it retires any newer value on its key.";
  if (mark) return MARKS[mark].why;
  return status === "dormant"
    ? "Its confidence is too low for models to be told it."
    : "Nothing about this entry is in question.";
}

/** The first click may already have put another button under the pointer. */
function dropSecondClick(event: MouseEvent): void {
  if (event.detail > 1 && event.target instanceof Element && event.target.closest("button")) {
    event.preventDefault();
    event.stopPropagation();
  }
}

export function Review({ entry }: { entry: KnowledgeDetail }): ReactNode {
  const { id, rival, status, updatedAt: seen, undoable, history } = entry;
  const comment = useUnsaved<string>("review", id);
  const review = useChange<Verdict>([id, "review"], (sent) => {
    if (comment.get()?.trim() === sent.comment) comment.set(undefined);
  });
  const undo = useChange<Undo>([id, "undo"]);
  const isBusy = review.isPending || undo.isPending;
  const verdict = (decision: Verdict["decision"]): Verdict => ({
    ...{ decision, seen, comment: comment.value?.trim() || undefined },
    ...(decision === "replace" && { value: rival }),
  });
  const decide = (decision: Verdict["decision"], onSuccess?: () => void): void => {
    if (isBusy) return;
    undo.reset();
    review.mutate(verdict(decision), { onSuccess });
  };
  const [last] = history;
  return (
    <section className="card decide" aria-label={t("Review")} onClickCapture={dropSecondClick}>
      <h3>{t("Review")}</h3>
      <div className="stack">
        <p role="status">{t(standingOf(entry))}</p>
        <CommentField
          label={t("Comment")}
          value={comment.value ?? ""}
          onChange={(text) => comment.set(text || undefined)}
        />
        <div className="decisions">
          {offersFor(entry).map(([decision, name], at) => (
            <button
              key={decision}
              type="button"
              className={at === 0 ? "button primary" : "button"}
              aria-busy={review.isPending && review.variables.decision === decision}
              onClick={() => decide(decision)}
            >
              {t(name)}
            </button>
          ))}
          {status !== "retired" && (
            <>
              <Opens dialog={(close) => <Correct entry={entry} onClose={close} />}>
                <Pencil />
                {t("Correct…")}
              </Opens>
              <Opens
                className="button negative"
                dialog={(close) => (
                  <Ask
                    title={t("Retire “{key}”?", { key: entry.key })}
                    action={t("Retire it")}
                    danger
                    sending={review}
                    onClose={close}
                    onSubmit={() => decide("retire", close)}
                  >
                    <p>{t("No model will be told it. You can restore it later.")}</p>
                  </Ask>
                )}
              >
                {t("Retire…")}
              </Opens>
            </>
          )}
        </div>
        <Refusal error={review.error ?? undo.error} />
        {undoable && last && (
          <div className="row apart last-change">
            <small className="dotted">
              <span>{t(last.change === "created" ? "Added" : CHANGES[last.change])}</span>
              {last.actor && <span>{personName(last.actor)}</span>}
            </small>
            <button
              type="button"
              className="button quiet"
              aria-busy={undo.isPending}
              onClick={() => {
                if (isBusy) return;
                review.reset();
                undo.mutate({ seen });
              }}
            >
              <Undo2 />
              {t("Undo")}
            </button>
          </div>
        )}
      </div>
    </section>
  );
}
