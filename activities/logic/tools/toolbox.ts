import { own } from "../../../workflows/contract/json.ts";
import { policyOf, type ToolPolicy, unknownTool } from "./policy.ts";
import type { ToolSource } from "./source.ts";

type Found<Tool extends ToolPolicy> = { tool: Tool; source: ToolSource<Tool> };

/** Finds tools by name in several sources, of which the first that has a name wins. */
export class Toolbox<Tool extends ToolPolicy = ToolPolicy> {
  readonly #sources: readonly ToolSource<Tool>[];
  readonly #packs: Record<string, string[]>;

  constructor(sources: readonly ToolSource<Tool>[], packs: Record<string, string[]>) {
    this.#sources = sources;
    this.#packs = packs;
  }

  /** A toolbox that also looks in `source`, after the others. */
  with(source: ToolSource): Toolbox {
    return new Toolbox([...this.#sources, source], this.#packs);
  }

  /** It asks no server, so any name with a group's prefix counts. */
  has(name: string): boolean {
    return own(this.#packs, name) !== undefined || this.#sources.some((source) => mayOffer(source, name));
  }

  /** Throws `UNKNOWN_TOOL` or `UNAVAILABLE`, as `named` and `policies` do. */
  async one(name: string): Promise<Tool> {
    return (await this.#find(name)).tool;
  }

  /** The tool with this name, or the tools of the pack or the group with it. */
  async named(name: string): Promise<Tool[]> {
    return (await this.#expand(name)).map(({ tool }) => tool);
  }

  /** The policies of those tools, each with the runner of its source. */
  async policies(name: string): Promise<ToolPolicy[]> {
    return (await this.#expand(name)).map(({ tool, source }) => policyOf(tool, source.runner));
  }

  async close(): Promise<void> {
    for (const source of this.#sources) await source.close?.();
  }

  async #expand(name: string): Promise<Found<Tool>[]> {
    const members = (own(this.#packs, name) ?? [name]).map(async (member) => {
      const source = this.#sources.find(({ group }) => group === member);
      return source ? (await source.load(member)).map((tool) => ({ tool, source })) : [await this.#find(member)];
    });
    return (await Promise.all(members)).flat();
  }

  async #find(name: string): Promise<Found<Tool>> {
    const known = this.#sources.flatMap(({ names = [] }) => names);
    for (const source of this.#sources.filter((one) => mayOffer(one, name))) {
      const tools = await source.load(name);
      const tool = tools.find((one) => one.name === name);
      if (tool) return { tool, source };
      known.push(...tools.map((one) => one.name));
    }
    throw unknownTool(name, known);
  }
}

function mayOffer({ names = [], group }: ToolSource, name: string): boolean {
  return names.includes(name) || (group !== undefined && (name === group || name.startsWith(`${group}_`)));
}
