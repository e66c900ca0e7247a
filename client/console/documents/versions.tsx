import { ArrowUpRight } from "lucide-react";
import type { ReactNode } from "react";
import type { Version } from "../../../workflows/contract/documents.ts";
import { type Phrase, t } from "../language/language.ts";
import { Ago, Badge } from "../parts/marks.tsx";
import { Listed } from "../parts/states.tsx";
import { personName } from "../server/people.ts";
import type { List } from "../server/reads.ts";
import { seesAll, useMe } from "../server/session.ts";
import { Link, pathTo, searchOf, useAddress } from "../shell/address.tsx";

const KINDS: Record<Version["kind"], Phrase> = {
  create: "Created",
  write: "Rewritten",
  patch: "Edited",
  rollback: "Restored from v{version}",
  undo: "Sent back to v{version}",
};

export function Versions({ list, chosen }: { list: List<Version>; chosen: number }): ReactNode {
  const { path, query } = useAddress();
  const me = useMe();
  const mayFollow = (starter: string | null): boolean => seesAll(me) || starter === me.actor;
  return (
    <section className="card versions" aria-label={t("Versions")}>
      <h3>{t("Versions")}</h3>
      <Listed list={list} empty={null}>
        {(versions) => (
          <ol>
            {versions.map(({ version, kind, restores, author, instance, comment, released, createdAt }) => (
              <li key={version}>
                <div className="row apart">
                  <Link
                    to={path + searchOf({ ...query, version, from: undefined })}
                    className="whole-row"
                    aria-current={version === chosen || undefined}
                  >
                    <b>v{version}</b> {t(KINDS[kind], { version: String(restores) })}
                  </Link>
                  {released && <Badge tone="good">{t("Released")}</Badge>}
                </div>
                <small className="dotted">
                  {author && <span>{personName(author)}</span>}
                  <Ago time={createdAt} />
                  {instance && !mayFollow(author) && <span>{t("by a process")}</span>}
                  {instance && mayFollow(author) && (
                    <Link to={pathTo(["instances", instance])}>
                      {t("by a process")}
                      <ArrowUpRight />
                    </Link>
                  )}
                </small>
                <span className="gist">{comment}</span>
              </li>
            ))}
          </ol>
        )}
      </Listed>
    </section>
  );
}
