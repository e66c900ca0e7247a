/** Reads the decisions of DMN files, of any version. */
import { SaxesParser } from "saxes";
import { messageOf } from "../../../../workflows/contract/errors.ts";
import { oneLine } from "../reading/names.ts";
import { MOST_LEVELS, MOST_TAGS, refuse, type Tag, tagOf, xmlTextOf } from "../reading/xml.ts";

export interface DecisionFile {
  name: string;
  /** Throws if the file cannot be read. */
  bytes(): Uint8Array;
}

export interface Decision {
  file: string;
  tag: Tag;
}

function treeOf(bytes: Uint8Array): Tag | undefined {
  const parser = new SaxesParser({ xmlns: true });
  const top: Tag = { name: "", attributes: {}, text: "", children: [] };
  const open = [top];
  let count = 0;
  parser.on("opentag", (opened) => {
    if (open.length > MOST_LEVELS || ++count > MOST_TAGS) refuse("it has too many XML elements or levels");
    const tag = tagOf(opened);
    open.at(-1)?.children.push(tag);
    open.push(tag);
  });
  for (const event of ["text", "cdata"] as const) {
    parser.on(event, (text) => {
      (open.at(-1) ?? top).text += text;
    });
  }
  parser.on("closetag", () => open.pop());
  parser.write(xmlTextOf(bytes)).close();
  return top.children[0];
}

export function childrenNamed(tag: Tag | undefined, name: string): Tag[] {
  return (tag?.children ?? []).filter((child) => child.name === name);
}

/** Finds a decision by its id, or says why not. The files are read when it is first asked. */
export function decisionFinder(files: DecisionFile[]): (id: string) => Decision | string {
  const faults: string[] = [];
  const decisionsIn = ({ name, bytes }: DecisionFile): Decision[] => {
    try {
      return childrenNamed(treeOf(bytes()), "decision").map((tag) => ({ file: name, tag }));
    } catch (error) {
      faults.push(`${name} cannot be read: ${oneLine(messageOf(error))}`);
      return [];
    }
  };
  let all: Decision[] | undefined;
  return (id) => {
    all ??= files.flatMap(decisionsIn);
    const [first, second] = all.filter(({ tag }) => tag.attributes.id === id);
    if (first && second) return `both ${first.file} and ${second.file} have the decision ${oneLine(id)}`;
    return first ?? [`no DMN file beside the model has the decision ${oneLine(id)}`, ...faults].join("; ");
  };
}
