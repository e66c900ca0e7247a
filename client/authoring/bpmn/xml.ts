/**
 * A strict, bounded first reading. bpmn-moddle passes over malformed XML, and drops an element whose id is not ASCII or
 * a reference with a prefix, so it is given a plain copy with the same lines: BPMN's own elements, with safe ids.
 */
import { SaxesParser, type SaxesTagNS } from "saxes";
import { decodeText } from "../../../workflows/contract/decode.ts";
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { oneLine } from "./names.ts";
import * as known from "./vocabulary.ts";

export const MOST_BYTES: number = 16 * 1024 * 1024;
const MOST_LEVELS = 64;
const MOST_TAGS = 300_000;
const MOST_ELEMENTS = 20_000;

/** An element as the file has it. */
export interface Source {
  id: string;
  type: string;
  name: string;
  line: number;
  /** The id of the process or subprocess that holds it. */
  scope: string | undefined;
  /** What an engine's extensions say about it, such as `assignee` or `taskDefinition.type`. */
  settings: Map<string, string>;
  hasData: boolean;
}

export interface Scan {
  xml: string;
  /** All that must be accounted for, in the file's order, by the id that it has in `xml`. */
  sources: Map<string, Source>;
}

interface Open {
  type: string;
  isCopied: boolean;
  owner: Source | undefined;
  scope: string | undefined;
}

export function refuse(message: string): never {
  throw new StepwellError("INVALID_INPUT", message);
}

/** A reference may be a qualified name. */
export function safeId(id: string): string {
  const local = id.trim().replace(/^.*:/s, "");
  return `_${local.replace(/[^a-zA-Z0-9_-]/g, (char) => `.${char.charCodeAt(0)}.`)}`;
}

function escaped(text: string): string {
  return text.replace(/[&<>"\n\r\u2028\u2029]/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** Real UTF-16 has a byte order mark. So a declaration of UTF-16, which .NET also writes on UTF-8, is passed over. */
function textOf(bytes: Uint8Array): string {
  const head = String.fromCharCode(...bytes.subarray(0, 200));
  if (head.startsWith("PK\x03\x04")) refuse("this is a ZIP archive. Export the diagram as BPMN 2.0 XML");
  const declared = /^\s*<\?xml[^>]*\sencoding\s*=\s*["'](?!utf-?16)([\w.:-]+)["']/i.exec(head)?.[1];
  return decodeText(bytes, declared);
}

function attributesOf(tag: SaxesTagNS): string {
  return Object.values(tag.attributes)
    .map(({ name, value }) => {
      if (known.ID_ATTRIBUTES.has(name)) return ` ${name}="${safeId(value)}"`;
      if (known.FLAG_ATTRIBUTES.has(name)) return ` ${name}="${["true", "1"].includes(value.trim())}"`;
      return known.TEXT_ATTRIBUTES.has(name) ? ` ${name}="${escaped(value)}"` : "";
    })
    .join("");
}

function noteSettings(tag: SaxesTagNS, parent: Open | undefined, owner: Source): void {
  const isExtension = parent?.type === "extensionElements" && known.ENGINE_NAMESPACE.test(tag.uri);
  const attributes = Object.values(tag.attributes);
  if (isExtension && attributes.length === 0) owner.settings.set(tag.local, "");
  for (const { uri, local, value } of attributes) {
    if (isExtension) owner.settings.set(`${tag.local}.${local}`, value);
    else if (known.ENGINE_NAMESPACE.test(uri)) owner.settings.set(local, value);
  }
  if (known.DATA_LINKS.has(tag.local)) owner.hasData = true;
}

export function scan(bytes: Uint8Array): Scan {
  if (bytes.length > MOST_BYTES) refuse(`the file is larger than ${MOST_BYTES} bytes`);
  const text = textOf(bytes).replace(/^\s*<\?xml\s[^>]*>/, (declaration) => declaration.replace(/[^\n]/g, ""));
  if (!text.trimStart().startsWith("<")) refuse(text.trim() ? "this is not XML" : "the file is empty");
  const parser = new SaxesParser({ xmlns: true });
  const sources = new Map<string, Source>();
  const lineOfId = new Map<string, number>();
  const open: Open[] = [];
  const copy: string[] = [];
  let [line, copiedLines, tags, elements, content] = [1, 1, 0, 0, ""];

  parser.on("error", (error) =>
    refuse(`line ${parser.line} is not valid XML: ${messageOf(error).replace(/^[\d:]+ /, "")}`),
  );
  parser.on("doctype", (doctype) => {
    if (doctype.includes("<!ENTITY"))
      refuse("the file defines entities, which BPMN has no use for. Remove its DOCTYPE");
  });
  parser.on("opentagstart", () => {
    // The line break that ends a tag's name has already been read.
    line = parser.column === 0 ? parser.line - 1 : parser.line;
    if (open.length >= MOST_LEVELS) refuse(`line ${line} is nested deeper than ${MOST_LEVELS} levels`);
  });
  const count = (): void => {
    if (++tags > MOST_TAGS) refuse(`the file has more than ${MOST_TAGS} XML elements and attributes`);
  };
  parser.on("attribute", count);
  parser.on("opentag", (tag) => {
    count();
    const parent = open.at(-1);
    const type = tag.uri === known.BPMN_NAMESPACE ? tag.local : `${tag.prefix}:${tag.local}`;
    if (!parent && type !== "definitions") {
      refuse(`this is not BPMN 2.0: its root is <${tag.name}>, and must be <definitions> in ${known.BPMN_NAMESPACE}`);
    }
    const isRead = !parent || (parent.isCopied && known.CONTAINERS.has(parent.type));
    const isCopied = isRead && [known.CONTAINERS, known.TEXTS, known.REFERENCES].some((set) => set.has(type));
    const isHeld = known.SCOPES.has(parent?.type ?? "") && !known.SCOPE_DETAILS.has(type);
    const isAccounted = isRead && (isHeld || known.ACCOUNTED.has(type));
    if ((isCopied || isAccounted) && ++elements > MOST_ELEMENTS) {
      refuse(`the file has more than ${MOST_ELEMENTS} BPMN elements`);
    }
    const id = tag.attributes.id?.value.trim() || `unnamed-${elements}`;
    const hasId = isAccounted || (isCopied && open.length === 1) || (isCopied && type === "linkEventDefinition");
    if (hasId && lineOfId.has(safeId(id))) {
      refuse(`line ${line} repeats the id "${oneLine(id)}" of line ${lineOfId.get(safeId(id))}`);
    }
    if (hasId) lineOfId.set(safeId(id), line);
    let owner = parent?.owner;
    if (isAccounted) {
      const name = oneLine(tag.attributes.name?.value ?? "");
      owner = { id, type, name, line, scope: parent?.scope, settings: new Map(), hasData: false };
      sources.set(safeId(id), owner);
    }
    if (owner) noteSettings(tag, parent, owner);
    open.push({ type, isCopied, owner, scope: isCopied && known.SCOPES.has(type) ? id : parent?.scope });
    if (!isCopied) return;
    const first = parent ? (hasId ? ` id="${safeId(id)}"` : "") : ` xmlns="${known.BPMN_NAMESPACE}"`;
    copy.push("\n".repeat(line - copiedLines), `<${type}${first}${attributesOf(tag)}>`);
    [copiedLines, content] = [line, ""];
  });
  for (const event of ["text", "cdata"] as const) {
    parser.on(event, (more) => {
      content += more;
    });
  }
  parser.on("closetag", () => {
    const closed = open.pop();
    if (!closed?.isCopied) return;
    if (known.TEXTS.has(closed.type)) copy.push(escaped(content.trim().slice(0, 10_000)));
    copy.push(known.REFERENCES.has(closed.type) ? safeId(content) : "", `</${closed.type}>`);
  });
  parser.write(text).close();
  return { xml: copy.join(""), sources };
}
