import { Lexer, type MarkedToken } from "marked";
import type { Block, Draft } from "../../../client/index.ts";

export function levelOf({ type, markdown }: Block): number | undefined {
  const token = type === "heading" ? (Lexer.lex(markdown)[0] as MarkedToken) : undefined;
  return token?.type === "heading" ? token.depth : undefined;
}

/** Every platform takes the title apart from the text. */
export function titleAndBody({ id, blocks }: Draft): { title: string; body: Draft["blocks"] } {
  const [first, ...rest] = blocks.filter(({ type }) => type !== "frontMatter");
  if (first && levelOf(first) === 1) return { title: first.text, body: rest };
  return { title: id, body: first ? [first, ...rest] : [] };
}
