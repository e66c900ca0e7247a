/** The systems outside, as one log of what was done to them, and the tools that do it. */
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { z } from "zod";
import { defineTool, type Tool, type ToolContext } from "../infra/config/tool.ts";
import { fileRefSchema } from "../workflows/contract/files.ts";
import type { Json } from "../workflows/contract/json.ts";

export interface Deed {
  tool: string;
  order: string;
  /** With `tool` and `order`, it names the side effect, whichever call makes it. */
  what: string;
  isUndo: boolean;
  /** The system ignores a request whose key it has seen. Only those of idempotent tools do. */
  heedsKey: boolean;
  key: string;
  instance: string;
  /** What the system tells whoever asks it about the call. */
  result: Json;
}

export type Act = (deed: Deed) => Promise<void>;

/** One write to a file opened for appending is whole, also if its process is killed. */
export function logDeed(file: string, deed: Deed): void {
  appendFileSync(file, `${JSON.stringify(deed)}\n`);
}

/** Those that took effect. */
export function deedsIn(file: string): Deed[] {
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  const seen = new Set<string>();
  return lines
    .map((line): Deed => JSON.parse(line))
    .filter(({ heedsKey, key }) => !heedsKey || (!seen.has(key) && seen.add(key)));
}

/** What has been done and not undone, in a fixed order. */
export function standing(deeds: readonly Deed[]): string[] {
  const counts = new Map<string, number>();
  for (const { tool, what, isUndo } of deeds)
    counts.set(`${tool} ${what}`, (counts.get(`${tool} ${what}`) ?? 0) + (isUndo ? -1 : 1));
  return [...counts].flatMap(([name, count]) => (count === 0 ? [] : `${count} x ${name}`)).sort();
}

const subject = z.object({ order: z.string(), what: z.string() });
type Subject = z.infer<typeof subject>;

export function toolsFor(act: Act): Tool<unknown>[] {
  function system(
    name: string,
    idempotent: boolean,
  ): {
    keys: Pick<Tool, "name" | "idempotent">;
    perform(args: Subject, context: ToolContext, result: Json): Promise<Json>;
    compensate(args: Subject, result: unknown, context: ToolContext): Promise<void>;
  } {
    const send = ({ order, what }: Subject, context: ToolContext, result: Json, isUndo: boolean): Promise<void> => {
      const { idempotencyKey: key, instanceId: instance } = context;
      return act({ tool: name, order, what, isUndo, heedsKey: idempotent, key, instance, result });
    };
    return {
      keys: { name, idempotent },
      perform: (args, context, result) => send(args, context, result, false).then(() => result),
      compensate: (args, _result, context) => send(args, context, null, true),
    };
  }
  const [stock, credit] = [system("reserveStock", true), system("holdCredit", false)];
  const [courier, bank] = [system("bookCourier", false), system("pay", false)];
  return [
    defineTool({
      ...stock.keys,
      input: subject,
      run: async (args, context) =>
        stock.perform(args, context, await context.files.write("sheet.txt", `${args.order}, ${args.what}`)),
      compensate: stock.compensate,
    }),
    defineTool({
      ...credit.keys,
      input: subject,
      // The file comes second, so that an outage of the stores can strike between the deed and the result.
      async run(args, context) {
        const result = await credit.perform(args, context, "held");
        await context.files.write("hold.txt", args.what);
        return result;
      },
      compensate: credit.compensate,
    }),
    defineTool({
      ...courier.keys,
      input: subject,
      run: (args, context) => courier.perform(args, context, "booked"),
      compensate: courier.compensate,
    }),
    defineTool({
      ...bank.keys,
      input: subject.extend({ sheets: z.array(fileRefSchema) }),
      async run(args, context) {
        const sheets = await Promise.all(args.sheets.map((sheet) => context.files.read(sheet)));
        return bank.perform(args, context, [args.what, ...sheets.map((bytes) => Buffer.from(bytes).toString())]);
      },
    }),
  ];
}
