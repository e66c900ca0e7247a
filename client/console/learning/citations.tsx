/** The passages that a value cites. Each opens where it stands. */
import { useQueries } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Json } from "../../../workflows/contract/json.ts";
import { citationsIn } from "../../../workflows/contract/learning.ts";
import type { PassageRow } from "../../../workflows/contract/learning-shapes.ts";
import { t } from "../language/language.ts";
import { Text } from "../parts/value.tsx";
import { get } from "../server/request.ts";

const MOST_CITATIONS = 20;

/** Text such as `ticket#12` only looks like a citation. The server knows, and only what it opens is shown. */
export function Citations({ instance, value }: { instance: string; value: Json | undefined }): ReactNode {
  const passages = useQueries({
    queries: citationsIn(value ?? null)
      .slice(0, MOST_CITATIONS)
      .map((citation) => ({
        queryKey: ["passage", instance, citation],
        queryFn: () =>
          get<PassageRow & { isCurrent: boolean }>(["instances", instance, "passages", ...citation.split("#")]),
      })),
  }).flatMap(({ data }) => data ?? []);
  if (passages.length === 0) return null;
  return (
    <section className="citations" aria-label={t("Cited passages")}>
      <h3>{t("Cited passages")}</h3>
      {passages.map(({ citation, document, heading, page, text, isCurrent }) => (
        <details key={citation}>
          <summary>
            {`[${citation}] ${[document, heading, page !== null && t("page {n}", { n: page })].filter(Boolean).join(" · ")}`}
          </summary>
          <Text text={text} />
          {!isCurrent && <small>{t("The document has changed here since.")}</small>}
        </details>
      ))}
    </section>
  );
}
