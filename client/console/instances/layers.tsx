import type { ReactNode } from "react";
import type { EventData } from "../../../workflows/contract/events.ts";
import type { Layers } from "../../../workflows/contract/instance.ts";
import { type Json, own } from "../../../workflows/contract/json.ts";
import { estimateTokens } from "../../../workflows/contract/tokens.ts";
import { listText, numberText } from "../language/format.ts";
import { type Phrase, t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { Bar } from "../parts/marks.tsx";
import { ExactKeys, Value } from "../parts/value.tsx";

const LAYERS: Record<keyof Layers, Phrase> = {
  SYSTEM: "Standing instructions",
  PROCESS: "The input and variables",
  KNOWLEDGE: "What has been learned",
  HISTORY: "The steps so far",
  WORKING: "This step's own data",
  EPHEMERAL: "This attempt",
};

const OTHER_PARTS: Record<string, Phrase> = {
  prompt: "The step's prompt",
  conversation: "Earlier turns",
  tools: "Tools",
  catalogue: "The list of tools",
  attachments: "Attachments",
  attachedText: "Attached text",
  transcript: "Tool calls so far",
};

function sizeOf(value: Json): number {
  return Object.keys(value ?? {}).length === 0 ? 0 : estimateTokens(JSON.stringify(value));
}

/** With a prompt's `report`, the bars are the tokens that were sent. Without, they estimate what each layer holds. */
export function LayerList({
  layers,
  report,
  caption,
}: {
  layers: Layers;
  /** What to say if there is no report. */
  caption: Phrase;
  report: EventData<"context.selected"> | undefined;
}): ReactNode {
  const sent = report?.tokens ?? {};
  const rows = (Object.keys(LAYERS) as (keyof Layers)[]).map((name) => ({
    name,
    tokens: report ? (sent[name] ?? 0) : sizeOf(layers[name]),
  }));
  const others = Object.entries(sent).filter(([name]) => !own(LAYERS, name));
  const most = Math.max(1, ...rows.map(({ tokens }) => tokens), ...others.map(([, tokens]) => tokens));
  const lists = [
    ["Left out for lack of room: {names}", report?.leftOut],
    ["Cited, and had no value: {names}", report?.missing],
  ] as const;
  return (
    <div className="layers">
      <p className="muted">
        {report
          ? t("The last prompt took {n} tokens, of a budget of {budget}.", {
              n: report.total,
              budget: report.budget,
            })
          : t(caption)}
      </p>
      {rows.map(({ name, tokens }) => (
        <details key={name} data-layer={name}>
          <summary className="layer">
            <span>
              <b>{name}</b>
              <small>{t(LAYERS[name])}</small>
            </span>
            <Bar share={tokens / most} />
            <span className="number">{numberText(tokens)}</span>
          </summary>
          {tokens > 0 && sizeOf(layers[name]) === 0 ? (
            <p className="muted">{t("The engine wrote this part. It is in the exact prompt below.")}</p>
          ) : (
            <ExactKeys value>
              <Value value={layers[name]} />
            </ExactKeys>
          )}
        </details>
      ))}
      {others.map(([name, tokens]) => {
        const phrase = own(OTHER_PARTS, name);
        return (
          <div key={name} className="layer other">
            <small>{phrase ? t(phrase) : labelOf(name)}</small>
            <Bar share={tokens / most} />
            <span className="number">{numberText(tokens)}</span>
          </div>
        );
      })}
      {lists.map(
        ([phrase, names = []]) =>
          names.length > 0 && <small key={phrase}>{t(phrase, { names: listText(names) })}</small>,
      )}
    </div>
  );
}
