import type { ReactNode } from "react";
import type { ChangeKind, KnowledgeEntry, Mark } from "../../../workflows/contract/knowledge-entries.ts";
import { type Phrase, t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { Badge, type Tone } from "../parts/marks.tsx";

export const MARKS: Record<Mark, { name: Phrase; tone: Tone; why: Phrase }> = {
  review: { name: "Contradicted", tone: "bad", why: "A later finding had a different value." },
  update: { name: "Partly outdated", tone: "wait", why: "A later finding agreed with it only in part." },
  promotion: {
    name: "Ready to share",
    tone: "good",
    why: "It has been confirmed often enough to serve every process.",
  },
};

export const CHANGES: Record<ChangeKind, Phrase> = {
  created: "Learned",
  confirmed: "Confirmed",
  disputed: "Contradicted",
  overridden: "Overridden by a process",
  edited: "Edited",
  kept: "Kept",
  promoted: "Shared with every process",
  retired: "Retired",
  restored: "Restored",
  undone: "Undone",
};

export function confidenceText(confidence: number): string {
  return confidence.toFixed(2);
}

export function scopeText({ process, node }: KnowledgeEntry): string {
  return [process, node].flatMap((name) => (name === null ? [] : labelOf(name))).join(" › ") || t("All processes");
}

export function Standing({ entry: { mark, status } }: { entry: KnowledgeEntry }): ReactNode {
  return (
    <span className="row tight">
      {mark && <Badge tone={MARKS[mark].tone}>{t(MARKS[mark].name)}</Badge>}
      {status !== "active" && <Badge>{t(status === "dormant" ? "Not in use" : "Retired")}</Badge>}
    </span>
  );
}
