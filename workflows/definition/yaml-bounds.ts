/** A short YAML text can stand for a vast value, and a long one takes the parser hundreds of times its size. */
import { type Document, isAlias, isCollection, isNode, isPair, isScalar, Lexer } from "yaml";

const TOKENS = 400_000;
/** Each is looked up among all the anchors and aliases before it. */
const ALIASES = 5000;
const ALIASED_CHARS = 2 * 1024 * 1024;
const CHARS_PER_VALUE = 4;
/** More than `limits.nestingLevels` can be, and less than the stack takes. */
const LEVELS = 512;

export const TOO_DEEP = "is nested too deeply";

/** Why the text must not be parsed, if it must not. */
export function tokenExcess(text: string): string | undefined {
  if (text.length <= TOKENS) return undefined;
  let tokens = 0;
  for (const token of new Lexer().lex(text)) {
    if (/^[^\s\p{Cc}]/u.test(token) && ++tokens > TOKENS) return `has more than ${TOKENS} values and punctuation marks`;
  }
  return undefined;
}

/** Why the document must not be made a value, if it must not. Nothing is expanded to find that out. */
export function expansionExcess(document: Document, textLength: number): string | undefined {
  const anchored = new Map<string, { size: number }>();
  let [aliases, isTooDeep] = [0, false];
  const sizeOf = (node: unknown, level: number): number => {
    if (isPair(node)) return sizeOf(node.key, level) + sizeOf(node.value, level);
    if (isAlias(node)) {
      aliases++;
      return anchored.get(node.source)?.size ?? 0;
    }
    isTooDeep ||= level > LEVELS;
    if (!isNode(node) || isTooDeep) return 0;
    // An alias inside its own anchor has no end.
    const own = { size: Number.POSITIVE_INFINITY };
    if (node.anchor) anchored.set(node.anchor, own);
    const items: unknown[] = isCollection(node) ? node.items : [];
    const chars = isScalar(node) ? (node.source?.length ?? 0) : 0;
    own.size = items.reduce((sum: number, item) => sum + sizeOf(item, level + 1), CHARS_PER_VALUE + chars);
    return own.size;
  };
  const size = sizeOf(document.contents, 0);
  if (isTooDeep) return TOO_DEEP;
  if (aliases > ALIASES) return `has more than ${ALIASES} aliases`;
  const isTooLarge = aliases > 0 && size > textLength + ALIASED_CHARS;
  return isTooLarge ? `has aliases that stand for more than ${ALIASED_CHARS} characters` : undefined;
}
