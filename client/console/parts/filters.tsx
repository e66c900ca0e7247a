/** Controls that narrow a page. What they hold is in its address, so that a link keeps it. */
import { type ReactNode, useEffect, useId, useState } from "react";
import { LISTING_CHARS } from "../../../workflows/contract/listing.ts";
import { useAddress } from "../shell/address.tsx";

const TYPING_MS = 250;

interface FilterProps {
  name: string;
  label: string;
  /** Other filters that make no sense once this one has changed. */
  resets?: string[];
  /** What it reads while nothing is chosen. */
  any: string;
  options: string[][];
}

export function Filter({ name, label, any, options, resets = [] }: FilterProps): ReactNode {
  const { query, refine } = useAddress();
  return (
    <select
      aria-label={label}
      value={query[name] ?? ""}
      onChange={({ target }) =>
        refine({ ...Object.fromEntries(resets.map((other) => [other, ""])), [name]: target.value })
      }
    >
      <option value="">{any}</option>
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Search({ name, label }: { name: string; label: string }): ReactNode {
  const { query, refine } = useAddress();
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      refine({ [name]: typed });
      setTyped(undefined);
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed, name, refine]);
  const text = typed ?? query[name] ?? "";
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={LISTING_CHARS}
      value={text}
      onChange={(e) => setTyped(e.target.value)}
    />
  );
}

/** A day, as `2030-01-31`. */
export function DayFilter({ name, label }: { name: string; label: string }): ReactNode {
  const { query, refine } = useAddress();
  const id = useId();
  // While a year is being typed the field has no value, and writing that back would wipe the rest.
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input
        id={id}
        type="date"
        max="9999-12-31"
        defaultValue={query[name]}
        onChange={(e) => refine({ [name]: e.target.value })}
      />
    </div>
  );
}
