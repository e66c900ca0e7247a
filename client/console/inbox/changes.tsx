import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import { t } from "../language/language.ts";
import { nodeName } from "../language/names.ts";
import { objectIn } from "../parts/json-schema.ts";
import { Remark } from "../parts/people.tsx";
import { Value } from "../parts/value.tsx";
import { WordChanges } from "../parts/word-changes.tsx";
import { personName } from "../server/people.ts";
import { type Change, changesBetween } from "./sections.ts";
import type { TaskProps } from "./why.tsx";

const MOST_CHANGES = 50;
/** From this length on, texts are compared word by word. */
const PROSE_CHARS = 60;

export function Changes({ task, process }: TaskProps): ReactNode {
  const { earlier, details, node } = task;
  if (!earlier) return null;
  const { by, to = node, comment } = earlier.sendBack ?? objectIn(details.feedback);
  const changes = changesBetween(process, earlier.details, details);
  const step = nodeName(process, String(to));
  return (
    <section className="card changes">
      <h3>{t("Since the last round")}</h3>
      {typeof by === "string" && (
        <Remark by={by} did={t("{name} sent it back to “{step}”", { name: personName(by), step })}>
          {comment && <Value value={comment} />}
        </Remark>
      )}
      {changes.length === 0 && <p className="muted">{t("Nothing that is shown here has changed.")}</p>}
      {changes.length > 0 && (
        <dl className="fields">
          {[...changes.slice(0, MOST_CHANGES).entries()].map(([at, change]) => (
            <div key={at}>
              <dt>{change.label.slice(change.label.length > 1 ? 1 : 0).join(" › ")}</dt>
              <dd>
                <Difference {...change} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      {changes.length > MOST_CHANGES && (
        <p className="muted">{t("And {n} more.", { n: changes.length - MOST_CHANGES })}</p>
      )}
    </section>
  );
}

function Difference({ before, after, name, schema }: Change): ReactNode {
  const isProse = typeof before === "string" && typeof after === "string" && after.length >= PROSE_CHARS;
  if (isProse) return <WordChanges before={before} after={after} />;
  return (
    <div className="row tight">
      <del>
        <Value value={before} name={name} schema={schema} />
      </del>
      <ArrowRight role="img" aria-label={t("is now")} />
      <ins>
        <Value value={after} name={name} schema={schema} />
      </ins>
    </div>
  );
}
