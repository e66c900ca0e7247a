/** Which column of a file holds which field of an entry. */
import { own } from "../../../workflows/contract/json.ts";
import { excerpt, likelySpelling, listed } from "../../../workflows/contract/text.ts";
import type { ImportOptions } from "./import-options.ts";

export const FIELDS = ["key", "value", "scope", "process", "node", "confidence", "visibility", "keyed"] as const;
export type Field = (typeof FIELDS)[number];

const ALIASES: Record<string, Field> = {
  ...{ question: "key", answer: "value", term: "key", definition: "value" },
  ...{ 问题: "key", 答案: "value", 回答: "value", 术语: "key", 定义: "value" },
};
/** What `list --json` prints besides, and `note`, which is no misspelling of `node`. */
const NEVER_MEANT = /^(id|status|uses|mark|rival|replaces|notes?|score|code|mode|name|type)$/;
const NAME_CHARS = 40;

export const tidy = (name: string): string =>
  name
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replace(/\s+/g, " ")
    .trim()
    .toLowerCase();

const quoted = (name: string): string => `"${excerpt(name.trim(), NAME_CHARS)}"`;

export class Columns {
  /** The names in the last header that was read or refused, for somebody to choose among. */
  header: readonly string[] = [];
  /** The columns that the flags name for the key and the value. */
  readonly #named: [Field, string][];
  readonly #ignored: Set<string>;

  constructor({ keyColumn, valueColumn, ignoreColumn = [] }: ImportOptions) {
    const named: [Field, string | undefined][] = [
      ["key", keyColumn],
      ["value", valueColumn],
    ];
    this.#named = named.filter((pair): pair is [Field, string] => pair[1] !== undefined);
    this.#ignored = new Set(ignoreColumn.map(tidy));
  }

  get areNamed(): boolean {
    return this.#named.length > 0;
  }

  isHeader(names: readonly string[]): boolean {
    const fields = names.map((name) => this.#fieldNamed(name));
    return fields.includes("key") && fields.includes("value");
  }

  /** The field for each name. A near miss is refused: an entry that lost its `process` would hold everywhere. */
  fieldsOf(names: readonly string[]): (Field | undefined)[] {
    this.header = names;
    const fields = names.map((name) => this.#fieldNamed(name));
    for (const [at, name] of names.entries()) {
      const field = fields[at];
      if (field && fields.indexOf(field) < at)
        throw new Error(`there are two columns for the ${field}. Rename one, or leave it out with --ignore-column`);
      if (field || tidy(name) === "" || this.#ignored.has(tidy(name)) || NEVER_MEANT.test(tidy(name))) continue;
      const meant = likelySpelling(name, FIELDS);
      if (meant && !fields.includes(meant as Field))
        throw new Error(`"${name}" is unknown. Did you mean "${meant}"? If not, give --ignore-column ${quoted(name)}`);
    }
    return fields;
  }

  /** What to tell somebody whose header, at `at`, names no key or no value. */
  advice(at: string, header: readonly string[]): string {
    this.header = header;
    const names = header.filter((name) => name.trim() !== "");
    const has = `${at} has ${listed(names.map(quoted))}`;
    const missing = this.#named.find(([, named]) => !names.some((name) => tidy(name) === tidy(named)));
    if (missing) return `there is no column ${quoted(missing[1])}: ${has}`;
    const others = names.filter((name) => !this.#fieldNamed(name));
    const flags = (["key", "value"] as const)
      .filter((field) => !names.some((name) => this.#fieldNamed(name) === field))
      .map((field, place) => `--${field}-column ${quoted(others[place] ?? "NAME")}`);
    return `no row names the columns "key" and "value": ${has}. Say which they are, as in ${flags.join(" ")}, or add such a header`;
  }

  #fieldNamed(given: string): Field | undefined {
    const name = tidy(given);
    const chosen = this.#named.find(([, named]) => tidy(named) === name);
    if (chosen) return chosen[0];
    const usual = FIELDS.find((field) => field === name) ?? own(ALIASES, name);
    return this.#ignored.has(name) || this.#named.some(([field]) => field === usual) ? undefined : usual;
  }
}
