/** How a version of a process differs from an earlier one, step by step. */
import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import { isEqual, isObject, type Json, own } from "../../../workflows/contract/json.ts";
import type { ProcessView } from "../../server/read-models/shapes.ts";
import { t } from "../language/language.ts";
import { nodeName } from "../language/names.ts";
import { Filter } from "../parts/filters.tsx";
import { objectIn } from "../parts/json-schema.ts";
import { Badge } from "../parts/marks.tsx";
import { Loaded } from "../parts/states.tsx";
import { Text } from "../parts/value.tsx";
import { WordChanges } from "../parts/word-changes.tsx";
import { useProcess } from "../server/reads.ts";
import { useAddress } from "../shell/address.tsx";

type Edit = { path: string; before: Json | undefined; after: Json | undefined };

/** The smallest parts that differ, under the keys that the author wrote. */
function editsBetween(before: Json | undefined, after: Json | undefined, path = ""): Edit[] {
  if (isEqual(before, after)) return [];
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length)
    return after.flatMap((item, at) => editsBetween(before[at], item, `${path}[${at}]`));
  if (!isObject(before) || !isObject(after)) return [{ path, before, after }];
  return Object.keys({ ...after, ...before }).flatMap((key) =>
    editsBetween(own(before, key), own(after, key), path ? `${path}.${key}` : key),
  );
}

export function VersionChanges({ process }: { process: ProcessView }): ReactNode {
  const { name, version, versions } = process;
  const earlier = useProcess(name, Number(useAddress().query.since) || version - 1);
  const older = versions.filter((one) => one.version < version - 1);
  const since = (one: number): string => t("Since v{version}", { version: one });
  return (
    <section className="card changes" aria-label={t("What changed")}>
      <div className="row apart">
        <h2>{t("What changed")}</h2>
        <Filter
          name="since"
          label={t("Compare with")}
          any={since(version - 1)}
          options={older.map((one) => [String(one.version), since(one.version)])}
        />
      </div>
      <Loaded query={earlier}>{(found) => <Parts earlier={found} process={process} />}</Loaded>
    </section>
  );
}

function Parts({ earlier, process }: { earlier: ProcessView; process: ProcessView }): ReactNode {
  const { nodes: oldNodes, ...oldRest } = earlier.definition;
  const { nodes, ...rest } = process.definition;
  const ids = Object.keys({ ...objectIn(nodes), ...objectIn(oldNodes) });
  const parts = [
    {
      id: "",
      name: t("The process as a whole"),
      before: { ...oldRest, start: earlier.start },
      after: { ...rest, start: process.start },
    },
    ...ids.map((id) => {
      const [before, after] = [own(objectIn(oldNodes), id), own(objectIn(nodes), id)];
      return { id, name: nodeName(after ? process : earlier, id), before, after };
    }),
  ].filter(({ before, after }) => !isEqual(before, after));
  if (parts.length === 0) return <p className="muted">{t("Nothing that is shown here has changed.")}</p>;
  return parts.map(({ id, name, before, after }) => (
    <div key={id}>
      <h3 className="row tight">
        {name}
        {!before && <Badge tone="good">{t("Added")}</Badge>}
        {!after && <Badge tone="bad">{t("Removed")}</Badge>}
      </h3>
      <dl className="fields">
        {(after ? editsBetween(before ?? {}, after) : []).map((edit) => (
          <div key={edit.path}>
            <dt>
              <code>{edit.path}</code>
            </dt>
            <dd>
              <Difference {...edit} />
            </dd>
          </div>
        ))}
      </dl>
    </div>
  ));
}

function Difference({ before, after }: Edit): ReactNode {
  if (typeof before === "string" && typeof after === "string") return <WordChanges before={before} after={after} />;
  const textOf = (value: Json): ReactNode => <Text text={typeof value === "string" ? value : JSON.stringify(value)} />;
  return (
    <div className="row tight">
      {before !== undefined && <del>{textOf(before)}</del>}
      {before !== undefined && after !== undefined && <ArrowRight role="img" aria-label={t("is now")} />}
      {after !== undefined && <ins>{textOf(after)}</ins>}
    </div>
  );
}
