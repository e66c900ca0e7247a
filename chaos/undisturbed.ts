/** How an order ends when nothing goes wrong, from the pure core with the same processes, tools, model and people. Every case is reviewed here. */
import { sha256Of } from "../activities/files/file-system.ts";
import type { SimulatedTool } from "../client/testing/simulator/fakes.ts";
import { simulate } from "../client/testing/simulator/simulate.ts";
import type { ToolContext, WorkingFiles } from "../infra/config/tool.ts";
import type { FileRef } from "../workflows/contract/files.ts";
import type { Json } from "../workflows/contract/json.ts";
import type { Definition } from "../workflows/definition/schema.ts";
import { answerTo, isWithdrawn, type Order, PEOPLE, processOf, REQUESTER, replyOf } from "./orders.ts";
import { type Deed, standing, toolsFor } from "./world.ts";

export interface Ending {
  /** Its result, or the code that it failed with. */
  outcome: { result: Json } | { code: string };
  /** The side effects that stand. */
  effects: string[];
}

export async function undisturbed(order: Order, definitions: Definition[]): Promise<Ending & { modelCalls: number }> {
  const deeds: Deed[] = [];
  const context = { files: filesInMemory() } as ToolContext;
  const tools = toolsFor(async (deed) => void deeds.push(deed)).map(
    ({ run, compensate, ...policy }): SimulatedTool => ({
      ...policy,
      run: (args) => run?.(args, context),
      ...(typeof compensate === "function" && { compensate: (args, result) => compensate(args, result, context) }),
    }),
  );
  const root = definitions.find(({ name }) => name === processOf(order)) as Definition;
  const processes = definitions.filter((definition) => definition !== root);
  const simulation = await simulate(root, {
    processes,
    tools,
    people: PEOPLE,
    actor: REQUESTER,
    input: order.input,
    model: answerTo,
  });
  for (const { name } of order.messages) {
    const answer = await simulation.send("message", { name, actor: "portal" });
    if (!answer?.ok) throw new Error(`${order.id} does not hear ${name} undisturbed: ${JSON.stringify(answer)}`);
  }

  const asked: string[] = [];
  for (let [task] = simulation.status().tasks; task; [task] = simulation.status().tasks) {
    const node = String(task.node);
    const reply = replyOf(order, node, asked.filter((earlier) => earlier === node).length);
    asked.push(node);
    const answer = await simulation.send("decide", { task: task.id, ...reply, actor: "clerk" });
    if (!answer?.ok)
      throw new Error(`${order.id} does not get through undisturbed: ${JSON.stringify({ task, answer })}`);
  }
  const { error } = simulation.status();
  return {
    outcome: error ? { code: error.code } : { result: simulation.result ?? null },
    effects: standing(deeds),
    // A withdrawal may come before the first of them.
    modelCalls: isWithdrawn(order) ? 0 : simulation.trace.modelCalls.length,
  };
}

function filesInMemory(): Pick<WorkingFiles, "read" | "write"> {
  const contents = new Map<string, Uint8Array>();
  return {
    read: async (file) => contents.get((file as FileRef).sha256) as Uint8Array,
    async write($file, content) {
      const bytes = Buffer.from(content);
      contents.set(sha256Of(bytes), bytes);
      return { $file, mediaType: "text/plain", size: bytes.length, sha256: sha256Of(bytes) };
    },
  };
}
