/** The page's address. Segments are encoded one by one, because an instance's id may hold any character. */
import { useMemo } from "react";
import { navigate, usePathname, useSearch } from "wouter/use-browser-location";

export { Link } from "wouter";
export { navigate as go };

export type Query = Record<string, string | number | boolean | null | undefined>;

export function searchOf(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== "");
  const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return search && `?${search}`;
}

export function pathTo(segments: readonly string[], query: Query = {}): string {
  return `/${segments.map((one) => encodeURIComponent(one.toWellFormed())).join("/")}${searchOf(query)}`;
}

export interface Address {
  /** Still encoded, so that a slash in an id does not end a segment. */
  path: string;
  query: Record<string, string | undefined>;
  /** Changes some of the query, and adds nothing to the browser's history. */
  refine(query: Query): void;
}

/** Wouter's main hooks decode part of the address, after which an id with "%2F" in it reads like one with "/". */
export function useAddress(): Address {
  const [path, search] = [usePathname(), useSearch()];
  return useMemo(() => {
    const query = Object.fromEntries(new URLSearchParams(search));
    return { path, query, refine: (more) => navigate(path + searchOf({ ...query, ...more }), { replace: true }) };
  }, [path, search]);
}
