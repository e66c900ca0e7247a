/** Markdown as elements of our own. Raw HTML stays text, and no link or image is followed. */
import { decodeHTML } from "entities";
import type { Token, Tokens } from "marked";
import { Fragment, type MouseEvent, memo, type ReactNode, useMemo } from "react";
import type { Block, Finding } from "../../../workflows/contract/documents.ts";
import {
  type Definitions,
  definitionsIn,
  type MarkdownToken,
  tokensOf,
} from "../../../workflows/contract/markdown/tokens.ts";
import { t } from "../language/language.ts";

interface ProseProps {
  blocks: Block[];
  findings: Finding[];
  /** With it, each block has a box to tick. */
  selection?: { ids: string[]; toggle(id: string): void };
}

/** A click on a paragraph selects it, unless it ends a drag over some of its words. */
function isPlainClick({ target }: MouseEvent): boolean {
  return target instanceof Element && !target.closest(".pick") && getSelection()?.isCollapsed !== false;
}

export function Prose({ blocks, findings, selection }: ProseProps): ReactNode {
  const byBlock = Map.groupBy(findings, ({ block }) => block);
  const definitions = useMemo(
    () => definitionsIn(blocks.flatMap(({ markdown }) => (markdown.includes("]:") ? markdown : [])).join("\n\n")),
    [blocks],
  );
  return (
    <div className={selection ? "prose selectable" : "prose"}>
      {blocks.length === 0 && <p className="muted">{t("None")}</p>}
      {blocks.map(({ id, type, markdown }, place) => {
        const found = byBlock.get(id) ?? [];
        const tone = found.some(({ severity }) => severity === "block") ? "bad" : "wait";
        return (
          <div
            key={id}
            id={`block-${id}`}
            className={found.length > 0 ? `flagged ${tone}` : undefined}
            dir="auto"
            tabIndex={-1}
            onClickCapture={(event) => isPlainClick(event) && selection?.toggle(id)}
          >
            {selection && (
              <label className="pick">
                <input
                  type="checkbox"
                  aria-label={t("Select paragraph {n}", { n: place + 1 })}
                  checked={selection.ids.includes(id)}
                  onChange={() => selection.toggle(id)}
                />
              </label>
            )}
            {type === "frontMatter" ? (
              <span className="text code">{markdown}</span>
            ) : (
              <Markdown text={markdown} definitions={definitions} />
            )}
            {[...found.entries()].map(([at, { message }]) => (
              <small key={at}>{message}</small>
            ))}
          </div>
        );
      })}
    </div>
  );
}

const Markdown = memo(
  ({ text, definitions }: { text: string; definitions: Definitions }): ReactNode => shown(tokensOf(text, definitions)),
);

function shown(tokens: Token[]): ReactNode {
  return [...tokens.entries()].map(([at, token]) => <Fragment key={at}>{elementOf(token as MarkdownToken)}</Fragment>);
}

function elementOf(token: MarkdownToken): ReactNode {
  switch (token.type) {
    // An author's levels would break the page's own outline.
    case "heading":
      return <h3 data-depth={token.depth}>{shown(token.tokens)}</h3>;
    case "paragraph":
      return <p>{shown(token.tokens)}</p>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return <token.type>{shown(token.tokens)}</token.type>;
    case "list": {
      const items = [...token.items.entries()].map(([at, item]) => <li key={at}>{shown(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return <Table {...token} />;
    case "code":
      return <span className="text code">{token.text}</span>;
    case "codespan":
      return <code>{token.text}</code>;
    case "hr":
    case "br":
      return <token.type />;
    case "footnoteMark":
      return <sup>[{token.label}]</sup>;
    case "footnote":
      return (
        <div className="footnote" role="note">
          <span>[{token.label}]</span>
          <div>{shown(token.tokens)}</div>
        </div>
      );
    // Whoever releases a text should see where it points.
    case "link":
    case "image":
      return (
        <>
          {token.type === "image" ? `[${t("Image")}] ${token.text}` : shown(token.tokens)}
          {/^!?\[/.test(token.raw) && <span className="muted"> ({token.href})</span>}
        </>
      );
    case "text":
      return token.tokens ? shown(token.tokens) : decodeHTML(token.text);
    case "escape":
      return token.text;
    case "space":
      return null;
    default:
      return token.raw;
  }
}

function Table({ header, rows }: Tokens.Table): ReactNode {
  const cells = (Cell: "th" | "td", row: Tokens.TableCell[]): ReactNode =>
    [...row.entries()].map(([at, { tokens, align }]) => (
      <Cell key={at} className={align === "right" ? "number" : undefined}>
        {shown(tokens)}
      </Cell>
    ));
  return (
    <table className="data">
      <thead>
        <tr>{cells("th", header)}</tr>
      </thead>
      <tbody>
        {[...rows.entries()].map(([at, row]) => (
          <tr key={at}>{cells("td", row)}</tr>
        ))}
      </tbody>
    </table>
  );
}
