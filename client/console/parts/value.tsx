/** JSON as people read it: labelled fields, lists and tables. Text is only ever a text node. */
import { createContext, type ReactNode, use } from "react";
import { type FileRef, VALUE_MEDIA_TYPE } from "../../../workflows/contract/files.ts";
import { isObject, type Json, type JsonObject, own } from "../../../workflows/contract/json.ts";
import { t } from "../language/language.ts";
import { FileLink, useFile } from "./file.tsx";
import { choicesOf, fieldOf, itemOf, titleOf } from "./json-schema.ts";
import { Scrolls } from "./marks.tsx";
import { choiceName, isFile, scalarText } from "./plain-text.ts";
import { Loaded, useFirst } from "./states.tsx";

const SHOWN = { entries: 25, characters: 1500, columns: 6, valueBytes: 256 * 1024 };
const SHORT_CHARS = 20;

/** Whether keys are shown as expressions name them, for builders. */
export const ExactKeys = createContext(false);

function Key({ name, schema }: { name: string; schema: JsonObject }): ReactNode {
  return use(ExactKeys) ? <code>{name}</code> : titleOf(fieldOf(schema, name), name);
}

interface ValueProps {
  value: Json | undefined;
  /** Gives titles to fields and choices. */
  schema?: JsonObject | undefined;
  /** The key that it stands under. */
  name?: string;
}

export function Value({ value, schema = {}, name = "" }: ValueProps): ReactNode {
  if (isFile(value))
    return value.mediaType === VALUE_MEDIA_TYPE ? <Stored file={value} schema={schema} /> : <FileLink file={value} />;
  const isBlank = value === undefined || value === null || value === "";
  if (isBlank || (typeof value === "object" && Object.keys(value).length === 0))
    return <span className="muted">{t("None")}</span>;
  if (Array.isArray(value)) return <Items items={value} schema={itemOf(schema)} name={name} />;
  if (isObject(value)) return <Fields fields={value} schema={schema} />;
  const choice = choicesOf(schema)?.find((one) => one.value === value);
  return <Text text={choice ? choiceName(choice) : scalarText(value, name)} />;
}

export function Text({ text, code }: { text: string; code?: boolean }): ReactNode {
  const [shown, more] = useFirst(text.length, SHOWN.characters * (code ? 4 : 1));
  return (
    <span className={code ? "text code" : "text"} dir="auto">
      {more ? `${text.slice(0, shown).toWellFormed()}… ` : text}
      {more}
    </span>
  );
}

function Fields({ fields, schema }: { fields: JsonObject; schema: JsonObject }): ReactNode {
  const entries = Object.entries(fields);
  const [shown, more] = useFirst(entries.length, SHOWN.entries * 2);
  return (
    <>
      <dl className="fields">
        {entries.slice(0, shown).map(([key, value]) => (
          <div key={key} className={isNested(value) ? "nested" : undefined}>
            <dt>
              <Key name={key} schema={schema} />
            </dt>
            <dd>
              <Value value={value} schema={fieldOf(schema, key)} name={key} />
            </dd>
          </div>
        ))}
      </dl>
      {more}
    </>
  );
}

function isNested(value: Json): boolean {
  if (Array.isArray(value)) return value.some(isNested);
  return isObject(value) && !isFile(value) && Object.keys(value).length > 0;
}

function columnsOf(items: Json[]): string[] | undefined {
  const isFlat = (item: Json): boolean => isObject(item) && !isFile(item) && !Object.values(item).some(isNested);
  const columns = items.every(isFlat) ? [...new Set(items.flatMap((item) => Object.keys(item ?? {})))] : [];
  return columns.length > 0 && columns.length <= SHOWN.columns ? columns : undefined;
}

function Items({ items, schema, name }: { items: Json[]; schema: JsonObject; name: string }): ReactNode {
  const [shown, more] = useFirst(items.length, SHOWN.entries);
  const rows = [...items.slice(0, shown).entries()];
  const columns = items.length > 1 ? columnsOf(items.slice(0, shown)) : undefined;
  const align = (key: string): string | undefined =>
    typeof own(items[0] as JsonObject, key) === "number" ? "number" : undefined;
  // A number, a date or a code must stay on one line.
  const isShort = (value: Json | undefined): boolean =>
    typeof value !== "object" && String(value).length <= SHORT_CHARS;
  if (items.length === 1) return <Value value={items[0]} schema={schema} name={name} />;
  return (
    <>
      {columns ? (
        <Scrolls label={t("Table")}>
          <table className="data">
            <thead>
              <tr>
                {columns.map((key) => (
                  <th key={key} className={align(key)}>
                    <Key name={key} schema={schema} />
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map(([at, item]) => (
                <tr key={at}>
                  {columns.map((key) => (
                    <td key={key} className={align(key)} data-short={isShort(own(item as JsonObject, key))}>
                      <Value value={own(item as JsonObject, key)} schema={fieldOf(schema, key)} name={key} />
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </Scrolls>
      ) : (
        <ul className={items.some(isObject) ? "items blocks" : "items"}>
          {rows.map(([at, item]) => (
            <li key={at}>
              <Value value={item} schema={schema} name={name} />
            </li>
          ))}
        </ul>
      )}
      {more}
    </>
  );
}

/** A value that was too large to travel inline. */
function Stored({ file, schema }: { file: FileRef; schema: JsonObject }): ReactNode {
  return file.size > SHOWN.valueBytes ? <FileLink file={file} /> : <StoredValue file={file} schema={schema} />;
}

function StoredValue({ file, schema }: { file: FileRef; schema: JsonObject }): ReactNode {
  const query = useFile(file, "value", async (bytes): Promise<Json> => JSON.parse(await bytes.text()));
  // What a file holds is data, even if it looks like a reference: to follow one could go round for ever.
  const show = (value: Json): ReactNode =>
    isFile(value) && value.mediaType === VALUE_MEDIA_TYPE ? (
      <Fields fields={value} schema={{}} />
    ) : (
      <Value value={value} schema={schema} />
    );
  return <Loaded query={query}>{show}</Loaded>;
}
