/** The controls that narrow the list of instances, and the query that they come to. */
import { SlidersHorizontal } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { InstanceRow } from "../../../workflows/contract/records.ts";
import { numberFrom } from "../forms/answers.ts";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { DayFilter, Filter, Search } from "../parts/filters.tsx";
import { objectIn } from "../parts/json-schema.ts";
import { STATUSES } from "../parts/marks.tsx";
import { personName } from "../server/people.ts";
import { useProcess, useProcesses } from "../server/reads.ts";
import { useMe } from "../server/session.ts";
import { type Address, go, type Query, useAddress } from "../shell/address.tsx";

const FOLDED = ["startedBy", "version", "from", "to", "field", "value"];
const OPERATORS = { "!=": "≠", ">=": "≥", "<=": "≤", ">": ">", "<": "<" };

/** The reader's own midnight, so many days after this one. */
function midnight(day: string | undefined, later = 0): string | undefined {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + later);
  // A year that is still being typed reads 0002.
  return date.getFullYear() > 1000 ? date.toISOString() : undefined;
}

export function filterOf({
  q,
  process,
  status,
  startedBy,
  version,
  from,
  to,
  field,
  is = "=",
  value,
}: Address["query"]): Query {
  const wanted = value?.trim() ?? "";
  const exact = wanted.includes(",") ? String(numberFrom(wanted)) : wanted;
  return {
    ...{ q, process, startedBy, version, from: midnight(from), to: midnight(to, 1) },
    where: field && exact ? `${field} ${is} "${exact.replaceAll('"', '""')}"` : undefined,
    // The engine has one status for all that waits for a person, incidents included.
    status: status === "incident" ? undefined : status,
    incident: status === "incident" || (status === "interrupted" || status === "running" ? false : undefined),
  };
}

/** `rows` are those in view, which name starters and index fields that the reader may not be able to list. */
export function InstanceFilters({ rows }: { rows: InstanceRow[] }): ReactNode {
  const { actor, people } = useMe();
  const { path, query } = useAddress();
  const [isOpen, setOpen] = useState(FOLDED.some((name) => query[name]));
  const process = useProcess(query.process).data;
  const unique = (all: (string | null | undefined)[]): string[] => [...new Set(all.flatMap((one) => one || []))];
  const names = unique([
    ...(useProcesses().data ?? []).map(({ name }) => name),
    ...rows.map((row) => row.process),
    query.process,
  ]);
  const starters = unique([actor, query.startedBy, ...rows.map((row) => row.startedBy), ...people.map(({ id }) => id)]);
  const fields = unique([
    ...Object.keys(objectIn(process?.definition.index)),
    ...rows.flatMap(({ index }) => Object.keys(index ?? {})),
    query.field,
  ]);
  const clear = (): void => {
    setOpen(false);
    go(path, { replace: true });
  };
  return (
    <search className="stack close">
      <div className="filters wide-first">
        <Search name="q" label={t("Search by words, key or id")} />
        <Filter
          name="process"
          resets={["version"]}
          label={t("Process")}
          any={t("All processes")}
          options={names.map((name) => [name, labelOf(name)])}
        />
        <Filter
          name="status"
          label={t("Status")}
          any={t("Any status")}
          options={[
            ["incident", t("Incident")],
            ...Object.entries(STATUSES).map(([key, [phrase]]) => [key, t(phrase)]),
          ]}
        />
      </div>
      {isOpen && (
        <div className="filters">
          <DayFilter name="from" label={t("Started from")} />
          <DayFilter name="to" label={t("Started until")} />
          <Filter
            name="startedBy"
            label={t("Started by")}
            any={t("Any starter")}
            options={starters.map((id) => [id, id === actor ? t("Started by me") : personName(id)])}
          />
          {process && (
            <Filter
              name="version"
              label={t("Version")}
              any={t("All versions")}
              options={process.versions.map(({ version }) => [String(version), `v${version}`])}
            />
          )}
          {fields.length > 0 && (
            <div className="condition">
              <Filter
                name="field"
                label={t("Field")}
                any={t("Field")}
                options={fields.map((name) => [name, labelOf(name)])}
              />
              <Filter name="is" label={t("Comparison")} any="=" options={Object.entries(OPERATORS)} />
              <Search name="value" label={t("Value")} />
            </div>
          )}
        </div>
      )}
      <div className="row apart">
        <button type="button" className="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <SlidersHorizontal /> {t(isOpen ? "Fewer filters" : "More filters")}
        </button>
        {Object.keys(query).length > 0 && (
          <button type="button" className="link" onClick={clear}>
            {t("Clear the filters")}
          </button>
        )}
      </div>
    </search>
  );
}
