/** The page's address. Segments are encoded one by one, because an instance's id may hold any character. */
import { type ComponentProps, type MouseEvent, type ReactNode, useMemo, useSyncExternalStore } from "react";

export type Query = Record<string, string | number | boolean | null | undefined>;

export function pathTo(segments: readonly string[], query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== "");
  const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return `/${segments.map((one) => encodeURIComponent(one.toWellFormed())).join("/")}${search && `?${search}`}`;
}

export function go(to: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", to);
  dispatchEvent(new PopStateEvent("popstate"));
}

function subscribe(listener: () => void): () => void {
  addEventListener("popstate", listener);
  return () => removeEventListener("popstate", listener);
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export interface Address {
  segments: string[];
  query: Record<string, string | undefined>;
  /** Changes some of the query, and adds nothing to the browser's history. */
  refine(query: Query): void;
}

export function useAddress(): Address {
  const href = useSyncExternalStore(subscribe, () => location.href);
  return useMemo(() => {
    const url = new URL(href);
    const segments = url.pathname.split("/").filter(Boolean).map(decoded);
    const query = Object.fromEntries(url.searchParams);
    return { segments, query, refine: (more) => go(pathTo(segments, { ...query, ...more }), { replace: true }) };
  }, [href]);
}

export function Link({ to, children, ...rest }: { to: string } & ComponentProps<"a">): ReactNode {
  const follow = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(to);
  };
  return (
    <a {...rest} href={to} onClick={follow}>
      {children}
    </a>
  );
}
