import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { KnowledgeEntry, Review as Verdict } from "../../../workflows/contract/knowledge-entries.ts";
import { CommentField } from "../forms/inputs.tsx";
import { type Phrase, t } from "../language/language.ts";
import { Refusal } from "../parts/states.tsx";
import { cache } from "../server/cache.ts";
import { post } from "../server/request.ts";
import { useMe } from "../server/session.ts";
import { go, pathTo, useAddress } from "../shell/address.tsx";
import { MARKS } from "./standing.tsx";

type Decision = Verdict["decision"];

const NAMES: Record<Decision, Phrase> = {
  promote: "Share with every process",
  replace: "Take the newer value",
  keep: "Keep it as it is",
  retire: "Retire it",
};

export function Review({ entry: { id, mark, rival } }: { entry: KnowledgeEntry }): ReactNode {
  const { actor } = useMe();
  const { query } = useAddress();
  const [comment, setComment] = useState("");
  const review = useMutation({
    mutationFn: (decision: Decision) =>
      post<KnowledgeEntry>(["knowledge", id, "review"], { decision, comment: comment.trim() || undefined }, { actor }),
    async onSuccess(now) {
      setComment("");
      await cache.invalidateQueries({ queryKey: ["knowledge"] });
      go(pathTo(["knowledge", now.id], query), { replace: true });
    },
  });
  const applies: Record<Decision, boolean> = {
    promote: mark === "promotion",
    replace: rival !== undefined,
    keep: mark !== null,
    retire: true,
  };
  const decisions = (Object.keys(NAMES) as Decision[]).filter((decision) => applies[decision]);
  return (
    <section className="card decide" aria-label={t("Review")}>
      <h3>{t("Review")}</h3>
      <div className="stack">
        <p role="status">{t(mark ? MARKS[mark].why : "Nothing about this entry is in question.")}</p>
        <CommentField label={t("Comment")} value={comment} onChange={setComment} />
        <div className="decisions">
          {decisions.map((decision, at) => (
            <button
              key={decision}
              type="button"
              className={`button ${decision === "retire" ? "negative" : at === 0 ? "primary" : ""}`}
              aria-busy={review.isPending && review.variables === decision}
              onClick={() => review.isPending || review.mutate(decision)}
            >
              {t(NAMES[decision])}
            </button>
          ))}
        </div>
        <Refusal error={review.error} />
      </div>
    </section>
  );
}
