import type { ReactNode } from "react";
import { personName } from "../server/people.ts";

export function Avatar({ name }: { name: string }): ReactNode {
  const letters = [...personName(name)];
  const hue = letters.reduce((sum, letter) => (sum * 31 + (letter.codePointAt(0) ?? 0)) % 360, 7);
  return <span className="avatar" aria-hidden data-letter={letters[0]} style={{ "--hue": hue } as object} />;
}

/** Something that a person said, under a line that says what they did. */
export function Remark({ by, did, children }: { by: string; did: ReactNode; children?: ReactNode }): ReactNode {
  return (
    <div className="remark">
      <Avatar name={by} />
      <div>
        <p>{did}</p>
        {children && <blockquote>{children}</blockquote>}
      </div>
    </div>
  );
}
