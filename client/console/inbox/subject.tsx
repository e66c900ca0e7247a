/** What is being decided. */
import type { ReactNode } from "react";
import { isObject, type Json } from "../../../workflows/contract/json.ts";
import { t } from "../language/language.ts";
import { Citations } from "../learning/citations.tsx";
import { isFile } from "../parts/plain-text.ts";
import { Value } from "../parts/value.tsx";
import { type Section, sectionAt, sectionsOf } from "./sections.ts";
import type { TaskProps } from "./why.tsx";

const PROSE_CHARS = 40;

function sectionsFor({ task, process }: TaskProps): Section[] {
  const { kind, details } = task;
  const { message, tool, args, item, result, why, earlier, conflicts, budget, usage } = details;
  const others: [string, Json | undefined][] = [
    [t("What happened"), message],
    [t("Why it must be confirmed"), why],
    [t("Tool"), kind === "incident" ? tool : undefined],
    [t(kind === "incident" ? "What it was given" : "What it will be given"), args],
    [t("What it had answered"), result ?? undefined],
    [t("The item"), item],
    [t("The earlier call"), earlier],
    [t("The values in dispute"), conflicts],
    [t("The budget"), budget],
    [t("Used so far"), usage],
  ];
  const own = [
    ...(kind === "human" ? sectionsOf(process, details) : []),
    ...others.flatMap(([title, value]) => (value === undefined ? [] : { key: title, title, value, schema: {} })),
  ];
  return [...own, ...restOfRequest({ task, process }, own)];
}

/** The instance's input, less what the task shows of it anyway. A lone text needs no label under its heading. */
function restOfRequest({ task: { input }, process }: TaskProps, shown: Section[]): Section[] {
  const isShown = (path: string): boolean => shown.some(({ key }) => key === path);
  if (input === null || isShown("input")) return [];
  if (!isObject(input) || isFile(input)) return [sectionAt(process, "input", input)];
  const rest = Object.entries(input).filter(([key]) => !isShown(`input.${key}`));
  const [only, another] = rest.map(([, value]) => value);
  const isProse = another === undefined && typeof only === "string" && only.length >= PROSE_CHARS;
  return only === undefined ? [] : [sectionAt(process, "input", isProse ? only : Object.fromEntries(rest))];
}

export function Subject(props: TaskProps): ReactNode {
  const sections = sectionsFor(props);
  if (sections.length === 0) return null;
  return (
    <div className="card sections">
      {sections.map(({ key, title, value, schema }) => (
        <section key={key}>
          <h3>{title}</h3>
          <Value value={value} schema={schema} name={key.split(".").at(-1)} />
        </section>
      ))}
      <Citations instance={props.task.instance} value={sections.map(({ value }) => value ?? null)} />
    </div>
  );
}
