import { refusal } from "../refusal.ts";

const SOURCE_CHARS = 4000;

/** Drawn without a browser. The image loads nothing from anywhere. */
export async function svgOf(source: string): Promise<string> {
  const invalid = (cause: string): Error => refusal("INVALID_INPUT", `The diagram cannot be drawn: ${cause}`);
  if (source.length > SOURCE_CHARS) throw invalid(`its source may have ${SOURCE_CHARS} characters at most.`);
  if (source.includes("```")) throw invalid("give its source without a code fence.");
  if (/url\s*\(/i.test(source)) throw invalid("a style may not refer to an address.");
  const { renderMermaidSVG } = await import("beautiful-mermaid");
  let svg: string;
  try {
    svg = renderMermaidSVG(source);
  } catch (error) {
    throw invalid(error instanceof Error ? error.message : String(error));
  }
  // The library passes over lines that it cannot read.
  if (!svg.includes("<text")) throw invalid("it has nothing to show.");
  return svg.replace(/^\s*@import url\(.*\n/gm, "");
}
