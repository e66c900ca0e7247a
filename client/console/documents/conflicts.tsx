/** The passages that two people have both changed. Everything else has been merged already. */
import { type ReactNode, useState } from "react";
import type { Conflict } from "../../../workflows/contract/documents.ts";
import { t } from "../language/language.ts";
import { Ask } from "../parts/dialog.tsx";
import { Options } from "../parts/fields.tsx";
import { WordChanges } from "../parts/word-changes.tsx";
import { personName } from "../server/people.ts";
import { type Clash, isConflict, joined } from "./saving.ts";

type Side = "mine" | "theirs" | "both";

function passagesOf({ mine, theirs }: Conflict, side: Side | undefined): string[] {
  return side === "both" ? [theirs, mine] : [side === "mine" ? mine : theirs];
}

export function Conflicts(props: { clash: Clash; onSettled(markdown: string): void; onClose(): void }): ReactNode {
  const { parts, latest } = props.clash;
  const [sides, setSides] = useState<Record<number, Side>>({});
  const [isTried, setTried] = useState(false);
  const conflicts = [...parts.entries()].flatMap(([at, part]) => (isConflict(part) ? { at, ...part } : []));
  const submit = (): void => {
    if (conflicts.some(({ at }) => !sides[at])) setTried(true);
    else props.onSettled(joined(parts.flatMap((part, at) => (isConflict(part) ? passagesOf(part, sides[at]) : part))));
  };
  const wording = (whose: string, before: string, after: string): ReactNode => (
    <>
      {whose}
      <span className="change">
        {after ? <WordChanges before={before} after={after} /> : <del>{t("Removed")}</del>}
      </span>
    </>
  );
  const name = latest.author ? personName(latest.author) : t("Somebody");
  return (
    <Ask
      title={t("Choose which wording stays")}
      wide
      action={t("Save as a new version")}
      sending={{ isPending: false, error: null }}
      onClose={props.onClose}
      onSubmit={submit}
    >
      <p>
        {t(
          "{name} wrote v{version} meanwhile. {n} passage was changed in both; the rest is merged.|{name} wrote v{version} meanwhile. {n} passages were changed in both; the rest is merged.",
          { name, version: String(latest.version), n: conflicts.length },
        )}
      </p>
      {conflicts.map(({ at, before, mine, theirs }, place) => (
        <div key={at} className="conflict">
          <Options<Side>
            legend={t("Passage {n}", { n: place + 1 })}
            options={[
              { key: "mine", title: wording(t("Yours"), before, mine) },
              { key: "theirs", title: wording(t("Theirs"), before, theirs) },
              ...(mine && theirs ? [{ key: "both" as const, title: t("Both, one after the other") }] : []),
            ]}
            chosen={sides[at]}
            onChoose={(side) => setSides({ ...sides, [at]: side })}
          />
          {isTried && !sides[at] && (
            <small className="problem" role="alert">
              {t("Choose one.")}
            </small>
          )}
        </div>
      ))}
    </Ask>
  );
}
