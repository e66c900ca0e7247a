const YAML = /^---[ \t]*\n([\s\S]*?)\n(?:---|\.\.\.)[ \t]*(?=\n|$)/;
const TOML = /^\+\+\+[ \t]*\n[\s\S]*?\n\+\+\+[ \t]*(?=\n|$)/;
const KEY = /^(?:"[^"]*"|'[^']*'|[\p{L}\p{N}_$][^:]*):(?:\s|$)/u;
/** An empty line, a comment, or more of the value above. */
const BESIDE_KEYS = /^(?:$|[\s#\]}]|-(?:\s|$))/;

/** The front matter that a text opens with, or else "". `yaml` is what stands between its lines of dashes. */
export function frontMatterOf(markdown: string): { raw: string; yaml?: string } {
  const [raw, yaml] = YAML.exec(markdown) ?? [];
  if (raw !== undefined && yaml !== undefined && isYaml(yaml)) return { raw, yaml };
  return { raw: TOML.exec(markdown)?.[0] ?? "" };
}

/** Tells YAML from a text between two rules, where a heading looks like a comment and "Note: …" like a key. */
function isYaml(text: string): boolean {
  if (/^[^\s:#]+:/.test(text)) return true;
  const lines = text.split("\n");
  const keys = lines.filter((line) => !BESIDE_KEYS.test(line));
  if (keys.length === 0 || !keys.every((line) => KEY.test(line))) return false;
  // A rule needs an empty line above it, and a sentence starts with a capital.
  return lines.at(-1)?.trim() !== "" || keys.some((line) => /^[a-z]/.test(line));
}
