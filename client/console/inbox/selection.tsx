/** The inbox with a box to tick at each task, for deciding several at once. */
import { type ReactNode, useState } from "react";
import type { TaskRow } from "../../../workflows/contract/records.ts";
import { t } from "../language/language.ts";
import { decisionName } from "../language/names.ts";
import { Tick } from "../parts/fields.tsx";
import { DecideSeveral } from "./decide-several.tsx";
import { Entry } from "./entry.tsx";
import { NEGATIVE, plainDecisionsOf, taskPath } from "./tasks.ts";

export function Selection({ rows, onClose }: { rows: TaskRow[]; onClose(): void }): ReactNode {
  const [ticked, setTicked] = useState<string[]>([]);
  const [asked, setAsked] = useState<{ decision: string; tasks: TaskRow[] }>();
  // The records are a moment behind, so a task that has been decided is still listed.
  const [decided, setDecided] = useState<string[]>([]);
  const open = rows.filter((row) => !decided.includes(taskPath(row)));
  const eligible = open.filter((row) => plainDecisionsOf(row).length > 0);
  const tasks = eligible.filter((row) => ticked.includes(taskPath(row)));
  const [first = [], ...others] = tasks.map(plainDecisionsOf);
  const common = first.filter((decision) => others.every((list) => list.includes(decision)));
  return (
    <>
      <div className="selection stack close">
        <div className="row apart">
          <Tick
            label={t("Select all {n}", { n: eligible.length })}
            checked={tasks.length > 0 && tasks.length === eligible.length}
            onChange={(isAll) => setTicked(isAll ? eligible.map((row) => taskPath(row)) : [])}
          />
          <button type="button" className="link" onClick={onClose}>
            {t("Stop selecting")}
          </button>
        </div>
        <div className="row tight">
          {common.map((decision, at) => (
            <button
              key={decision}
              type="button"
              className={`button ${NEGATIVE.test(decision) ? "negative" : at === 0 ? "primary" : ""}`}
              onClick={() => setAsked({ decision, tasks })}
            >
              {`${decisionName(decision)} (${tasks.length})`}
            </button>
          ))}
          {common.length === 0 && (
            <small>
              {t(tasks.length > 0 ? "These tasks have no decision in common." : "Tick the tasks to decide together.")}
            </small>
          )}
        </div>
      </div>
      <ul className="rail-list">
        {open.map((row) => {
          const path = taskPath(row);
          const toggle = (): void =>
            setTicked(ticked.includes(path) ? ticked.filter((one) => one !== path) : [...ticked, path]);
          return (
            <li key={path}>
              <label className="ticked-task">
                <input
                  type="checkbox"
                  disabled={!eligible.includes(row)}
                  checked={tasks.includes(row)}
                  onChange={toggle}
                />
                <span>
                  <Entry task={row} />
                  {!eligible.includes(row) && <small>{t("This one has to be opened.")}</small>}
                </span>
              </label>
            </li>
          );
        })}
      </ul>
      {asked && (
        <DecideSeveral
          {...asked}
          onDecided={(task) => setDecided((before) => [...before, taskPath(task)])}
          onClose={() => {
            setAsked(undefined);
            if (eligible.length === tasks.length) onClose();
          }}
        />
      )}
    </>
  );
}
