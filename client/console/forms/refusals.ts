/** What the server has found wrong with a form, put beside the fields that it is about. */
import { hasCode } from "../../../workflows/contract/errors.ts";
import { type JsonObject, own } from "../../../workflows/contract/json.ts";
import { type Path, pathText } from "../../../workflows/contract/problems.ts";
import { language, t } from "../language/language.ts";
import { fieldOf, itemOf, keysOf, kindOf, listIn, objectIn } from "../parts/json-schema.ts";
import { type Answer, childPath, type Problems } from "./answers.ts";

/** The place of every field that the form shows. */
function placesIn(schema: JsonObject, value: Answer, path: Path = []): Path[] {
  const kind = kindOf(schema);
  const inner =
    kind === "list"
      ? listIn(value).flatMap((item, at) => placesIn(itemOf(schema), item, [...path, at]))
      : (kind === "group" ? keysOf(schema) : []).flatMap((key) =>
          placesIn(fieldOf(schema, key), own(objectIn(value), key), [...path, key]),
        );
  return kind === "group" && path.length === 0 ? inner : [path, ...inner];
}

function wording(complaint: string): string {
  if (complaint === "is required") return t("This is required.");
  if (/^must match (pattern|format)/.test(complaint)) return t("This does not have the expected form.");
  if (/duplicate|twice/.test(complaint)) return t("The same entry is here twice.");
  const step = /^must be a multiple of (\S+)$/.exec(complaint)?.[1];
  if (step) return t("Enter a multiple of {n}.", { n: step });
  return language.get() === "en" ? `This ${complaint.replace(/\.$/, "")}.` : t("This value is not accepted.");
}

/**
 * A refusal reads "…: lines[0].amount must be a multiple of 0.01; day is required". `isWhole` if each of its complaints has
 * found its field.
 */
export function refusedFields(
  error: Error | null | undefined,
  schema: JsonObject,
  value: Answer,
): { problems: Problems; isWhole: boolean } {
  const problems: Problems = new Map();
  if (!hasCode(error, "INVALID_INPUT")) return { problems, isWhole: false };
  const names = placesIn(schema, value).flatMap((path) =>
    [pathText(path) || "data", pathText(["input", ...path])].map((name) => ({ name, path })),
  );
  const complaints = error.message.slice(error.message.indexOf(": ") + 2).split("; ");
  const unplaced = complaints.filter((complaint) => {
    const found = names
      .filter(({ name }) => complaint.startsWith(`${name} `))
      .sort((a, b) => b.name.length - a.name.length)[0];
    if (found) problems.set(found.path.reduce<string>(childPath, ""), wording(complaint.slice(found.name.length + 1)));
    return !found;
  });
  return { problems, isWhole: unplaced.length === 0 };
}
