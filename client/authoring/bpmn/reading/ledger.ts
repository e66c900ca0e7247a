/** What became of each element of a model. */
import type { Element, Model } from "./model.ts";
import type { Source, Tag } from "./xml.ts";

type Named = Pick<Source, "id" | "type" | "name" | "line">;

export interface Carried extends Named {
  definition: string;
  node?: string;
}

export interface Listed extends Named {
  /** Whether the rest of it was carried over. */
  inPart: boolean;
  reason: string;
}

const DATA = "data is kept in `input`, `vars` and the outputs of nodes";
const REASONS: Record<string, string> = {
  dataObject: DATA,
  dataObjectReference: DATA,
  dataStoreReference: "a tool reads and writes a store",
  messageFlow: "the sender's tool must deliver it, as a `message` command or by starting an instance",
  participant: "the pool has no process with steps",
  process: "it has no steps",
  lane: "it gives no task its assignees",
  group: "it is only drawn",
  textAnnotation: "it is attached to no step",
};

export class Ledger {
  readonly #sources: Model["sources"];
  readonly #carried = new Map<Source, Carried>();
  readonly #reasons = new Map<Source, Set<string>>();
  readonly #usedSettings = new Map<Source, Set<string>>();

  constructor({ sources }: Model) {
    this.#sources = sources;
  }

  sourceOf(element: Element): Source {
    const source = this.#sources.get(element.id);
    if (!source) throw new Error(`${element.$type} ${element.id} was not scanned`);
    return source;
  }

  /** The first of these engine settings that an element has. It then counts as carried over. */
  setting(element: Element, ...keys: string[]): string {
    const source = this.sourceOf(element);
    const key = keys.find((one) => source.settings.get(one)?.trim());
    if (key === undefined) return "";
    this.#usedSettings.set(source, (this.#usedSettings.get(source) ?? new Set<string>()).add(key));
    return source.settings.get(key)?.trim() ?? "";
  }

  /** An element's engine extensions of one name. They then count as carried over. */
  extensions(element: Element, name: string): Tag[] {
    const source = this.sourceOf(element);
    const used = this.#usedSettings.get(source) ?? new Set<string>();
    for (const key of source.settings.keys()) if (key.split(".")[0] === name) used.add(key);
    this.#usedSettings.set(source, used);
    return source.extensions.filter((tag) => tag.name === name);
  }

  carry(element: Element, definition: string, node?: string): void {
    const source = this.sourceOf(element);
    if (!this.#carried.has(source)) this.#carried.set(source, { ...named(source), definition, ...(node && { node }) });
  }

  list(element: Element, reason: string): void {
    const source = this.sourceOf(element);
    this.#reasons.set(source, (this.#reasons.get(source) ?? new Set<string>()).add(reason));
  }

  get carried(): Carried[] {
    return [...this.#carried.values()].sort((a, b) => a.line - b.line);
  }

  /** Whatever was not carried over is listed, whether or not anybody gave a reason. */
  get listed(): Listed[] {
    const carried = new Set(this.carried.map(({ id }) => id));
    return [...this.#sources.values()].flatMap((source) => {
      const inPart = carried.has(source.id);
      const reasons = [...(this.#reasons.get(source) ?? []), ...(inPart ? this.#lostDetails(source) : [])];
      if (reasons.length === 0 && inPart) return [];
      const isInside = source.scope !== undefined && !carried.has(source.scope);
      const usual = Object.hasOwn(REASONS, source.type) ? REASONS[source.type] : "Stepwell has nothing like it";
      const reason = reasons.join("; ") || (isInside ? `it is inside ${source.scope}` : (usual ?? ""));
      return { ...named(source), inPart, reason };
    });
  }

  #lostDetails(source: Source): string[] {
    const unused = [...source.settings.keys()].filter((key) => !this.#usedSettings.get(source)?.has(key));
    const settings = [...new Set(unused.map((key) => key.replace(/\..*/, "")))];
    return [
      ...(source.hasData ? ["its data associations are left out"] : []),
      ...(settings.length > 0 ? [`its engine settings are left out (${settings.slice(0, 20).join(", ")})`] : []),
    ];
  }
}

function named({ id, type, name, line }: Source): Named {
  return { id, type, name, line };
}

export function elementText({ type, id, name }: Omit<Named, "line">): string {
  return `${type} ${id}${name && ` "${name}"`}`;
}
