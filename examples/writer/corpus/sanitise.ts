/** HTML from anywhere as Markdown that holds only what a reader saw: no markup that runs, hides or loads anything. */
import TurndownService from "turndown";

/** As much of the DOM as the rules use. */
interface Element {
  nodeName: string;
  textContent: string | null;
  getAttribute(name: string): string | null;
  hasAttribute(name: string): boolean;
  contains(other: Element): boolean;
  ownerDocument: { querySelectorAll(selector: string): ArrayLike<Element> };
}

const NOT_PROSE =
  /^(script|style|template|noscript|iframe|object|embed|svg|math|canvas|audio|video|img|input|button|select|textarea|nav|aside|footer|dialog|title)$/i;
const HIDDEN = /display\s*:\s*none|visibility\s*:\s*hidden|(?:font-size|opacity)\s*:\s*0(?:\.0*)?(?![.\d])/i;

function isUnseen(element: Element): boolean {
  return (
    NOT_PROSE.test(element.nodeName) ||
    element.hasAttribute("hidden") ||
    element.getAttribute("aria-hidden") === "true" ||
    HIDDEN.test(element.getAttribute("style") ?? "")
  );
}

/** The page's one article, or else its one main part. */
function storyAround({ ownerDocument }: Element): Element | null {
  const only = (name: string): Element | undefined => {
    const found = ownerDocument.querySelectorAll(name);
    return found.length === 1 ? found[0] : undefined;
  };
  return only("article") ?? only("main") ?? null;
}

export function sanitised(html: string): { markdown: string; title: string | undefined } {
  const service = new TurndownService({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" });
  const escaped = service.escape.bind(service);
  // The library leaves < alone, so text that spells a tag would become one.
  service.escape = (text) => escaped(text).replace(/<|&(?=#?\w+;)/g, "\\$&");
  let title: string | undefined;
  let story: Element | null | undefined;
  const rule = (
    name: string,
    filter: (element: Element) => boolean,
    replacement: (content: string) => string,
  ): void => {
    service.addRule(name, { filter: (node) => filter(node as Element), replacement });
  };
  // The rule that is added last is tried first.
  rule("link", ({ nodeName }) => nodeName === "A", String);
  rule(
    "cell",
    ({ nodeName }) => nodeName === "TD" || nodeName === "TH",
    (content) => (content.includes("\n") ? `\n\n${content}\n\n` : `${content} `),
  );
  rule(
    "unseen",
    (element) => {
      if (element.nodeName === "TITLE") title ??= element.textContent?.trim();
      if (story === undefined) story = storyAround(element);
      const isOutside = story !== null && !story.contains(element) && !element.contains(story);
      return isUnseen(element) || (isOutside && element.nodeName !== "H1");
    },
    () => "",
  );
  // Tag characters and directional overrides carry text that no reader sees.
  const markdown = service.turndown(html).replace(/[\u{e0000}-\u{e007f}\u200b\u2060\ufeff\u202a-\u202e]/gu, "");
  return { markdown, title };
}
