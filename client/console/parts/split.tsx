/** A page with a list in its rail, and beside it what is chosen there. A narrow screen shows one of the two. */
import type { ReactNode } from "react";
import { Link } from "../shell/address.tsx";

interface SplitProps {
  /** The id of what the pane shows. */
  chosen: string | undefined;
  pane: ReactNode;
  /** The rail. */
  children: ReactNode;
}

export function Split({ chosen, pane, children }: SplitProps): ReactNode {
  return (
    <div className={chosen ? "split chosen" : "split"}>
      <div className="rail">{children}</div>
      <div className="pane" tabIndex={-1} data-start={chosen}>
        {pane}
      </div>
    </div>
  );
}

interface RailListProps<Row> {
  rows: Row[];
  linkOf(row: Row): string;
  isChosen(row: Row): boolean;
  children(row: Row): ReactNode;
}

export function RailList<Row>({ rows, linkOf, isChosen, children }: RailListProps<Row>): ReactNode {
  // A link's query changes with the list's filters, and the row stays the same.
  const keyOf = (row: Row): string => linkOf(row).replace(/\?.*/, "");
  return (
    <ul className="rail-list">
      {rows.map((row) => (
        <li key={keyOf(row)}>
          <Link to={linkOf(row)} aria-current={isChosen(row) || undefined}>
            {children(row)}
          </Link>
        </li>
      ))}
    </ul>
  );
}
