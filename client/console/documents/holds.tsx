/** Why a version cannot be released, at the top of its page, with a way to each paragraph at fault. */
import { ShieldAlert } from "lucide-react";
import type { ReactNode } from "react";
import { flushSync } from "react-dom";
import type { Block, Finding } from "../../../workflows/contract/documents.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { useFirst } from "../parts/states.tsx";
import { useAddress } from "../shell/address.tsx";

const SHOWN = 5;
const QUOTED_CHARS = 32;

/** Reads as the paragraph's first words. */
export function ToBlock({ blocks, id }: { blocks: Block[]; id: string | null }): ReactNode {
  const { refine } = useAddress();
  const block = blocks.find((one) => one.id === id);
  if (!block) return null;
  const words = block.markdown
    .replace(/[#*_`>|]+|^- |:?-{3,}:?/gm, "")
    .replace(/\s+/g, " ")
    .trim();
  return (
    <a
      href={`#block-${id}`}
      className="to-block"
      onClick={(event) => {
        event.preventDefault();
        flushSync(() => refine({ tab: undefined }));
        const element = document.getElementById(`block-${id}`);
        element?.scrollIntoView({ block: "center" });
        element?.focus({ preventScroll: true });
      }}
    >
      {t("Go to “{words}”", { words: excerpt(words, QUOTED_CHARS) })}
    </a>
  );
}

export function Holds({ blocks, findings }: { blocks: Block[]; findings: Finding[] }): ReactNode {
  const holds = findings.filter(({ severity }) => severity === "block");
  const [shown, more] = useFirst(holds.length, SHOWN);
  if (holds.length === 0) return null;
  return (
    <section className="notice bad holds" aria-label={t("A gate blocks this version")}>
      <ShieldAlert />
      <div>
        <b>{t("Nobody can release or export this version. Mend it in a new one.")}</b>
        <ul>
          {[...holds.slice(0, shown).entries()].map(([at, { gate, message, block }]) => (
            <li key={at}>
              {labelOf(gate)}: {message} <ToBlock blocks={blocks} id={block} />
            </li>
          ))}
        </ul>
        {more}
      </div>
    </section>
  );
}
