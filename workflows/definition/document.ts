/** YAML or JSON text as a value that remembers its lines. The workflow never loads this. */

import { type ErrorCode, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { messageOf } from "../contract/errors.ts";
import { losesDigits } from "../contract/exact-numbers.ts";
import { type Path, type Problem, pathText } from "../contract/problems.ts";
import { expansionExcess, TOO_DEEP, tokenExcess } from "./yaml-bounds.ts";

/** Something wrong in a file, with its place. */
export interface Finding {
  file: string;
  line?: number;
  column?: number;
  node?: string;
  path: string;
  message: string;
}

export interface SourceDocument {
  value: unknown;
  /** Syntax errors. With any of these, `value` means nothing. */
  findings: Finding[];
  locate(problem: Problem): Finding;
}

const PASTING_FAULTS: [RegExp, string][] = [
  [/^```/m, "this is a Markdown code fence. Remove it, and the one that closes it"],
  [/^\t/m, "this line is indented with a tab, and YAML needs spaces"],
  [
    /(?<=^[ -]*[\p{L}\p{N}_-]+:)[\u00a0\u3000]|(?<=^ *)[\u00a0\u3000]/mu,
    "this is a non-breaking or full-width space, and YAML needs a plain one",
  ],
  [/(?<=^[ -]*[a-zA-Z]+)：/m, 'this is a full-width colon, and YAML needs ":" and a space'],
];

const PLAIN_WORDS: Partial<Record<ErrorCode, string>> = {
  MULTIPLE_DOCS: "a file holds one document, and a second starts here",
  BLOCK_AS_IMPLICIT_KEY:
    'this value runs into a key. Indent the next line like this one, or put the value in quotes if it holds ": "',
  MULTILINE_IMPLICIT_KEY:
    'this is read as a key of several lines. Check for a missing ": ", and how the next line is indented',
};

export function readDocument(file: string, text: string): SourceDocument {
  const refused = (finding: Omit<Finding, "file" | "path">): SourceDocument => ({
    value: undefined,
    findings: [{ file, ...finding, path: "" }],
    locate: (problem) => findingOf(file, problem),
  });
  const tooMany = tokenExcess(text);
  if (tooMany) return refused({ message: tooMany });
  const lines = new LineCounter();
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, merge: true, uniqueKeys: false });
  const at = (offset: number): { line: number; column: number } => {
    const { line, col } = lines.linePos(offset);
    return { line, column: col };
  };
  const tooDeep = document.errors.find(({ code }) => code === "RESOURCE_EXHAUSTION");
  if (tooDeep) return refused({ ...at(tooDeep.pos[0]), message: TOO_DEEP });
  const tooLarge = expansionExcess(document, text.length);
  if (tooLarge) return refused({ message: tooLarge });
  const findings: Finding[] = [...document.errors, ...document.warnings].map(({ pos, message, code }) => ({
    file,
    ...at(pos[0]),
    path: "",
    message: PLAIN_WORDS[code] ?? message,
  }));
  // The parser's own words for these name only what they lead to, often many lines further on.
  for (const [pattern, message] of findings.length > 0 && !text.trimStart().startsWith("{") ? PASTING_FAULTS : []) {
    const found = pattern.exec(text);
    if (found) return refused({ ...at(found.index), message });
  }
  const report = (node: unknown, message: string): void => {
    findings.push({ file, ...at((isNode(node) && node.range?.[0]) || 0), path: "", message });
  };
  visit(document, {
    // The library's own check for repeated keys takes quadratic time.
    Map(_, map) {
      const seen = new Set<string>();
      for (const { key } of map.items) {
        if (!isScalar(key)) report(map, 'a value that starts with {{ must be in quotes: "{{ ... }}"');
        else if (seen.has(String(key.value))) report(key, `the key "${String(key.value)}" is repeated`);
        else seen.add(String(key.value));
      }
    },
    Scalar(_, scalar) {
      const fault = typeof scalar.value === "number" && numberFault(scalar.value, scalar.source ?? "");
      if (fault) report(scalar, fault);
    },
  });

  let value: unknown;
  try {
    if (findings.length === 0) value = document.toJS({ maxAliasCount: -1 });
  } catch (error) {
    findings.push({ file, path: "", message: messageOf(error) });
  }
  return {
    value,
    findings,
    locate: (problem) => ({ ...findingOf(file, problem), ...at(offsetOf(document.contents, problem.path)) }),
  };
}

/** YAML takes an account such as 0012345, or a phone number with its +, for a number. */
function numberFault(value: number, written: string): string | undefined {
  if (!Number.isFinite(value)) return "JSON has no such number";
  if (!losesDigits(written) && !/^-?0\d|^\+\d{7}/.test(written)) return undefined;
  return `${written} would be read as the number ${value}. Put it in quotes to keep it as it is written`;
}

/** The offset of the deepest key along `path` that the text has. */
function offsetOf(root: unknown, path: Path): number {
  let here = root;
  let offset = (isNode(root) && root.range?.[0]) || 0;
  for (const key of path) {
    const pair = isMap(here)
      ? here.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined;
    const marker = isSeq(here) ? here.items[Number(key)] : pair?.key;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    here = pair ? pair.value : marker;
  }
  return offset;
}

export function findingOf(file: string, { path, message }: Problem): Finding {
  const inNode = path[0] === "nodes" && path.length > 1;
  return inNode
    ? { file, node: String(path[1]), path: pathText(path.slice(2)), message }
    : { file, path: pathText(path), message };
}

export function findingText({ file, line, column, node, path, message }: Finding): string {
  const place = line === undefined ? file : `${file}:${line}:${column}`;
  return `${place}: ${node === undefined ? "" : `node "${node}": `}${path ? `${path} ` : ""}${message}`;
}
