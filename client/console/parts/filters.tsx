/** Controls that narrow a page. What they hold is in its address, so that a link keeps it. */
import { type ReactNode, useEffect, useState } from "react";
import { useAddress } from "../shell/address.tsx";

const TYPING_MS = 250;

interface FilterProps {
  name: string;
  label: string;
  /** What it reads while nothing is chosen. */
  any: string;
  options: string[][];
}

export function Filter({ name, label, any, options }: FilterProps): ReactNode {
  const { query, refine } = useAddress();
  return (
    <select aria-label={label} value={query[name] ?? ""} onChange={(event) => refine({ [name]: event.target.value })}>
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
      value={text}
      onChange={(e) => setTyped(e.target.value)}
    />
  );
}
