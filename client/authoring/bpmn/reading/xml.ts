/**
 * A strict, bounded first reading. bpmn-moddle passes over malformed XML, and drops an element whose id is not ASCII or
 * a reference with a prefix, so it is given a plain copy with the same lines: BPMN's own elements, with safe ids.
 */
import { SaxesParser, type SaxesTagNS } from "saxes";
import { decodeText } from "../../../../workflows/contract/decode.ts";
import { messageOf, StepwellError } from "../../../../workflows/contract/errors.ts";
import { oneLine } from "./names.ts";
import * as known from "./vocabulary.ts";

export const MOST_BYTES: number = 16 * 1024 * 1024;
export const MOST_LEVELS = 64;
export const MOST_TAGS = 300_000;
const MOST_ELEMENTS = 20_000;

/** An XML element, without its namespaces. */
export interface Tag {
  name: string;
  attributes: Record<string, string | undefined>;
  text: string;
  children: Tag[];
}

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
  /** The same extensions whole, for those that repeat or nest, such as form fields. */
  extensions: Tag[];
  /** The variables of a multi-instance loop, where BPMN's own elements name them. */
  loop: { list?: string; item?: string | undefined };
  hasData: boolean;
}

export interface Scan {
  xml: string;
  /** All that must be accounted for, in the file's order, by the id that it has in `xml`. */
  sources: Map<string, Source>;
  /** The expression that each message is correlated by, by the message's id in `xml`. */
  correlationKeys: Map<string, string>;
}

interface Open {
  type: string;
  id: string;
  extension: Tag | undefined;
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

export function xmlTextOf(bytes: Uint8Array): string {
  if (bytes.length > MOST_BYTES) refuse(`the file is larger than ${MOST_BYTES} bytes`);
  const text = textOf(bytes).replace(/^\s*<\?xml\s[^>]*>/, (declaration) => declaration.replace(/[^\n]/g, ""));
  if (!text.trimStart().startsWith("<")) refuse(text.trim() ? "this is not XML" : "the file is empty");
  return text;
}

export function tagOf({ local, attributes }: SaxesTagNS): Tag {
  const values = Object.values(attributes).map((attribute) => [attribute.local, attribute.value]);
  return { name: local, attributes: Object.fromEntries(values), text: "", children: [] };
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

/** Gives the tag that is kept, if this is an engine's extension or a part of one. */
function noteSettings(tag: SaxesTagNS, parent: Open | undefined, owner: Source): Tag | undefined {
  const isExtension = parent?.type === "extensionElements" && known.ENGINE_NAMESPACE.test(tag.uri);
  const attributes = Object.values(tag.attributes);
  if (isExtension && attributes.length === 0) owner.settings.set(tag.local, "");
  for (const { uri, local, value } of attributes) {
    if (isExtension) owner.settings.set(`${tag.local}.${local}`, value);
    else if (known.ENGINE_NAMESPACE.test(uri)) owner.settings.set(local, value);
  }
  if (known.DATA_LINKS.has(tag.local)) owner.hasData = true;
  if (tag.local === "inputDataItem") owner.loop.item = tag.attributes.name?.value;
  const siblings = isExtension ? owner.extensions : parent?.extension?.children;
  siblings?.push(tagOf(tag));
  return siblings?.at(-1);
}

export function scan(bytes: Uint8Array): Scan {
  const text = xmlTextOf(bytes);
  const parser = new SaxesParser({ xmlns: true });
  const sources = new Map<string, Source>();
  const lineOfId = new Map<string, number>();
  const correlationKeys = new Map<string, string>();
  const errorRefs = new Map<string, string>();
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
      owner = {
        id,
        type,
        name,
        line,
        scope: parent?.scope,
        settings: new Map(),
        extensions: [],
        loop: {},
        hasData: false,
      };
      sources.set(safeId(id), owner);
    }
    const extension = owner && noteSettings(tag, parent, owner);
    const [{ correlationKey, errorRef }, holder] = [tag.attributes, open.at(-2)];
    if (correlationKey && holder?.type === "message") correlationKeys.set(safeId(holder.id), correlationKey.value);
    if (isCopied && errorRef?.value.trim()) errorRefs.set(safeId(errorRef.value), errorRef.value);
    const scope = isCopied && known.SCOPES.has(type) ? id : parent?.scope;
    open.push({ type, id, extension, isCopied, owner, scope });
    if (type === "loopDataInputRef") content = "";
    if (!isCopied) return;
    const first = parent ? (hasId ? ` id="${safeId(id)}"` : "") : ` xmlns="${known.BPMN_NAMESPACE}"`;
    copy.push("\n".repeat(line - copiedLines), `<${type}${first}${attributesOf(tag)}>`);
    [copiedLines, content] = [line, ""];
  });
  for (const event of ["text", "cdata"] as const) {
    parser.on(event, (more) => {
      content += more;
      const extension = open.at(-1)?.extension;
      if (extension) extension.text += more;
    });
  }
  parser.on("closetag", () => {
    const closed = open.pop();
    if (closed?.type === "loopDataInputRef" && closed.owner) closed.owner.loop.list = content.trim();
    if (!closed?.isCopied) return;
    // Activiti and Flowable take a reference to no <error> as the code itself.
    for (const [id, code] of open.length === 0 ? errorRefs : [])
      if (!lineOfId.has(id)) copy.push(`<error id="${id}" errorCode="${escaped(code)}"/>`);
    if (known.TEXTS.has(closed.type)) copy.push(escaped(content.trim().slice(0, 10_000)));
    copy.push(known.REFERENCES.has(closed.type) ? safeId(content) : "", `</${closed.type}>`);
  });
  parser.write(text).close();
  return { xml: copy.join(""), sources, correlationKeys };
}
