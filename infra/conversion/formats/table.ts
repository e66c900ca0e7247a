/** A table's row as one line, in which an empty cell still has its place. */
export function rowText(cells: string[]): string {
  const oneLine = (text: string): string =>
    text
      .trim()
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean)
      .join("<br>");
  return `| ${cells.map((text) => oneLine(text).replaceAll("|", "\\|")).join(" | ")} |`;
}
