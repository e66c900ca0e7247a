/** A `title` is a template that only names something. So one that cannot be evaluated never stops any work. */
import { hasCode } from "../contract/errors.ts";
import { citedIn } from "./expressions/template.ts";

/** The paths that a title reads. Release 0.1.0 took any text for a title, so a stored one may not parse. */
export function citedByTitle(title: string | undefined): string[][] {
  try {
    return citedIn(title);
  } catch (error) {
    if (!hasCode(error, "EXPRESSION_FAILED")) throw error;
    return [];
  }
}
