/** How a file of entries is read. Each control stands for a flag of `stepwell knowledge import`. */
import type { ReactNode } from "react";
import type { Visibility } from "../../../workflows/contract/knowledge.ts";
import type { FileImport } from "../../../workflows/contract/knowledge-entries.ts";
import { t } from "../language/language.ts";
import { Choose, Tick } from "../parts/fields.tsx";
import { ProcessField, VisibilityField } from "./stating.tsx";

type Chosen = "process" | "keyColumn" | "valueColumn" | "decimal" | "dates" | "layout";

export interface ImportOptions extends Partial<Record<Chosen, string>> {
  visibility?: Visibility;
  ignoreColumns?: string[];
  text?: boolean;
  skipBadRows?: boolean;
}

/** The reader's advice names the flags of the command line. Here it has to name the controls. */
export function withoutFlags(message: string): string {
  const advice: [RegExp, string][] = [
    [/give --decimal point or --decimal comma/g, `choose that under “${t("Numbers")}”`],
    [/give --dates dmy or --dates mdy/g, `choose that under “${t("Dates")}”`],
    [/give --text/g, `tick “${t("Keep every value as text")}”`],
    [/([Gg])ive --layout \w+(?: or --layout \w+)?/g, `$1o to “${t("Entries are")}” and choose`],
    [/Say which they are, as in --.*, or add/g, "Choose them above, or add"],
    [/(?:give|with) --ignore-column(?: ".*")?/g, `tick it under “${t("Columns to pass over")}”`],
    [/Give --format .*/g, "Save it as .csv, .xlsx, .jsonl or .md."],
  ];
  return advice.reduce((text, [flag, control]) => text.replace(flag, control), message);
}

interface ReadingProps {
  name: string;
  read: FileImport | undefined;
  options: ImportOptions;
  onChange(options: ImportOptions): void;
}

export function ReadingOptions({ name, read, options, onChange }: ReadingProps): ReactNode {
  const columns = [...new Set(read?.columns)];
  const ignored = options.ignoreColumns ?? [];
  const choice = (key: Chosen, label: string, choices: string[][]): ReactNode => (
    <Choose
      label={label}
      options={[["", t("As the file shows")], ...choices]}
      value={options[key]}
      onChange={(value) => onChange({ ...options, [key]: value })}
    />
  );
  const named = columns.map((column) => [column, column]);
  const hasCells = !/\.(jsonl?|ndjson)$/i.test(name);
  return (
    <>
      <div className="side-by-side">
        {named.length > 0 && choice("keyColumn", t("Column of questions or keys"), named)}
        {named.length > 0 && choice("valueColumn", t("Column of answers"), named)}
        <ProcessField value={options.process} onChange={(process) => onChange({ ...options, process })} />
        <VisibilityField
          value={options.visibility ?? "private"}
          onChange={(visibility) => onChange({ ...options, visibility })}
        />
      </div>
      <details
        open={[read?.problem, read?.notes].join().match(/--(decimal|dates|text|layout|ignore)/) ? true : undefined}
      >
        <summary>{t("More on how the file is read")}</summary>
        <div className="side-by-side">
          {hasCells &&
            choice("decimal", t("Numbers"), [
              ["point", "1,234.5"],
              ["comma", "1.234,5"],
            ])}
          {hasCells &&
            choice("dates", t("Dates"), [
              ["dmy", t("Day first")],
              ["mdy", t("Month first")],
            ])}
          {/\.(md|markdown)$/i.test(name) &&
            choice("layout", t("Entries are"), [
              ["tables", t("Rows of tables")],
              ["sections", t("Sections")],
              ["items", t("Items of lists")],
            ])}
          {columns.length > 2 && (
            <fieldset className="field">
              <legend>{t("Columns to pass over")}</legend>
              {columns.map((column) => (
                <Tick
                  key={column}
                  label={column}
                  checked={ignored.includes(column)}
                  onChange={(isIgnored) => {
                    const others = ignored.filter((other) => other !== column);
                    onChange({ ...options, ignoreColumns: isIgnored ? [...others, column] : others });
                  }}
                />
              ))}
            </fieldset>
          )}
          {hasCells && (
            <Tick
              label={t("Keep every value as text")}
              checked={options.text === true}
              onChange={(text) => onChange({ ...options, text })}
            />
          )}
        </div>
      </details>
    </>
  );
}
