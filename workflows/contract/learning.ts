/** Reviewed cases, and what they have earned. */
import { isObject, type Json } from "./json.ts";

/**
 * What became of a case at a review with `autonomy`.
 * - `unattended`: nobody was asked.
 * - `audit`: it would have gone unattended, and was drawn for a person.
 * - `auditOwed`: the same, because an earlier audit of its starter's was withdrawn before anybody had answered it.
 * - `belowThreshold`: its score is too low.
 * - `notEarned`: there is no threshold yet, or none any more.
 * - `outsideWhen`: `autonomy.when` does not hold.
 * - `stopped`: an admin has stopped autonomy.
 * - `sentBack`: the work has been here before, or has been sent back.
 * - `noModelAnswer`: the output is a fallback, or somebody has typed it in.
 */
export const CASE_OUTCOMES = [
  "unattended",
  "audit",
  "auditOwed",
  "belowThreshold",
  "notEarned",
  "outsideWhen",
  "stopped",
  "sentBack",
  "noModelAnswer",
] as const;
export type CaseOutcome = (typeof CASE_OUTCOMES)[number];

/** The reviewed cases whose score reached a threshold. */
export type Evidence = {
  reviews: number;
  errors: number;
  /** An audit stands for the unattended cases beside it. These are as many as would be worth the same unweighted. */
  effectiveReviews: number;
  /** With those weights. */
  errorRate: number;
  /** The 95% upper bound on the error rate. */
  bound: number;
};

/** A reviewed case that counted towards a score, or against it. */
export type Precedent = { case: number; similarity: number; agrees: boolean };

export type Assessment = {
  outcome: CaseOutcome;
  /** The case's number. */
  case: number | null;
  score: number | null;
  threshold: number | null;
  /** Without a threshold, that of all the reviews so far. */
  evidence: Evidence | null;
};

/** What stands in `model.answered` for the model when precedents have given the answer. */
export const PRECEDENTS = "precedents";

export const DEFAULT_AUDIT = 0.1;

/** A library's name stands in citations, so it has nothing that could be taken for the text around them. */
export const LIBRARY_NAME = /^[A-Za-z][\w-]{0,39}$/;

/** How an answer names a passage. */
export function citationOf(library: string, passage: number): string {
  return `${library}#${passage}`;
}

/** Every citation in a value's texts, once each. With `libraries`, only those of these. */
export function citationsIn(value: Json, libraries?: readonly string[]): string[] {
  if (typeof value !== "string") {
    const parts = Array.isArray(value) ? value : isObject(value) ? Object.values(value) : [];
    return [...new Set(parts.flatMap((part) => citationsIn(part, libraries)))];
  }
  const found = [...value.matchAll(/(?<![\w-])([A-Za-z][\w-]{0,39}) ?#(\d{1,9})/g)].flatMap(([, name = "", number]) => {
    const library = libraries ? libraries.find((one) => one.toLowerCase() === name.toLowerCase()) : name;
    return library === undefined ? [] : citationOf(library, Number(number));
  });
  return [...new Set(found)];
}
