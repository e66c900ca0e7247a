/** Applies the rules of `.dependency-cruiser.cjs`, and one that it cannot express: no folders import each other in a circle. */
import { posix } from "node:path";
import { fileURLToPath } from "node:url";
import { cruise, type IModule } from "dependency-cruiser";
import extractOptions from "dependency-cruiser/config-utl/extract-depcruise-options";

const RULES = fileURLToPath(new URL("../.dependency-cruiser.cjs", import.meta.url));
const ROOTS = ["workflows", "activities", "workers", "client", "infra"];

export interface Violation {
  rule: string;
  /** The imports that break it, each as `FILE → FILE`. */
  imports: string[];
}

/** By importing folder and then by imported folder, the imports that lead from one to the other. */
type FolderGraph = Map<string, Map<string, string[]>>;

/** Checks the source under the working directory. */
export async function checkImports(): Promise<Violation[]> {
  const options = await extractOptions(RULES);
  const { output } = await cruise(ROOTS, options, options.enhancedResolveOptions);
  if (typeof output === "string") throw new Error(`${RULES} must not set an output type.`);
  return [
    ...output.summary.violations.map(({ rule, from, to }) => ({ rule: rule.name, imports: [`${from} → ${to}`] })),
    ...circlesIn(folderGraph(output.modules)).map((imports) => ({ rule: "no-folder-circles", imports })),
  ];
}

/**
 * A file belongs to its own folder only, and imports of types count. dependency-cruiser's `scope: "folder"` adds each
 * file to all the folders above it too, and so misses a circle between a folder and one inside it.
 */
function folderGraph(modules: IModule[]): FolderGraph {
  const graph: FolderGraph = new Map();
  for (const { source, dependencies } of modules) {
    const from = posix.dirname(source);
    const targets = graph.get(from) ?? new Map<string, string[]>();
    graph.set(from, targets);
    for (const { resolved } of dependencies) {
      const to = posix.dirname(resolved);
      if (to !== from) targets.set(to, [...(targets.get(to) ?? []), `${source} → ${resolved}`]);
    }
  }
  return graph;
}

/** Each circle that a depth-first walk closes, as one import for each of its steps. */
function circlesIn(graph: FolderGraph): string[][] {
  const circles: string[][] = [];
  const seen = new Set<string>();
  function walk(folder: string, path: { folder: string; leftBy: string }[]): void {
    const start = path.findIndex((step) => step.folder === folder);
    if (start >= 0) circles.push(path.slice(start).map(({ leftBy }) => leftBy));
    if (seen.has(folder)) return;
    seen.add(folder);
    for (const [next, [first, ...others]] of graph.get(folder) ?? []) {
      const leftBy = `${first}${others.length > 0 ? `, and ${others.length} more between these folders` : ""}`;
      walk(next, [...path, { folder, leftBy }]);
    }
  }
  for (const folder of graph.keys()) walk(folder, []);
  return circles;
}
