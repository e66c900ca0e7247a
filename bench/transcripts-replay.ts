/** Plays one recorded run of tau-bench through an `agent` node on the pure core, with the recording as its model. */

import type { ChatMessage } from "../activities/logic/answers/chat.ts";
import type { ModelCall, SimulatedTool } from "../client/testing/simulator/fakes.ts";
import { simulate } from "../client/testing/simulator/simulate.ts";
import type { Json } from "../workflows/contract/json.ts";

export interface RecordedRun {
  task_id: number;
  trial: number;
  traj: {
    role: ChatMessage["role"];
    content: string | null;
    tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  }[];
}

/** An agent hears its customer through a tool. Where the recorded model only spoke, the replay calls this one. */
export const LISTEN = "listen";

/** One of the recorded model's turns. */
export interface Turn {
  /** The recording up to this turn. */
  full: ChatMessage[];
  /** What the product sent in its place. */
  sent: ModelCall;
  call: { name: string; arguments: string };
  /** The tool's result or the customer's reply. */
  result: string;
  /** What `recall` gave for that result, when it was called after the last turn. */
  recalled: string;
}

const MORE = / \[\d+ more characters from offset (\d+)\.\]$/;

export async function replay({ traj }: RecordedRun): Promise<Turn[]> {
  const messages = traj.map(
    ({ role, content, tool_calls = [] }) =>
      ({
        role,
        content: content ?? "",
        toolCalls: tool_calls.map((call) => ({ id: call.id, ...call.function })),
      }) as ChatMessage,
  );
  const script = messages.flatMap((message, at) => {
    if (message.role !== "assistant") return [];
    const [{ name, arguments: args } = { name: LISTEN, arguments: "{}" }, another] = message.toolCalls ?? [];
    if (another) throw new Error("The replay expects one tool call in a turn.");
    const result = messages[at + 1]?.content ?? "";
    return { full: messages.slice(0, at), content: message.content, call: { name, arguments: args }, result };
  });

  const turns: Turn[] = [];
  function* play(first: ModelCall): Generator<Json, Json, ModelCall> {
    let sent = first;
    for (const { content, ...turn } of script) {
      turns.push({ ...turn, sent, recalled: "" });
      sent = yield { $reply: { content, toolCalls: [turn.call] } };
    }
    for (const [at, turn] of turns.entries()) {
      for (let offset: string | undefined = "0"; offset !== undefined; ) {
        const args = { ref: `result:${at + 1}`, offset: Number(offset) };
        sent = yield { $reply: { toolCalls: [{ name: "recall", arguments: args }] } };
        const page: string = sent.messages.at(-1)?.content ?? "";
        turn.recalled += page.replace(MORE, "");
        offset = MORE.exec(page)?.[1];
      }
    }
    return "done";
  }

  const tools = [...new Set([LISTEN, ...script.map(({ call }) => call.name)])].map(
    (name): SimulatedTool => ({
      name,
      risk: "read",
      run: () => turns.at(-1)?.result,
    }),
  );
  let player: ReturnType<typeof play> | undefined;
  const run = await simulate(
    {
      name: "replay",
      system: messages[0]?.content ?? "",
      nodes: {
        agent: {
          type: "agent",
          prompt: "{{ input.text }}",
          tools: tools.map(({ name }) => name),
          maxTurns: 200,
          next: "done",
        },
        done: { type: "end" },
      },
    },
    {
      input: { text: messages[1]?.content ?? "" },
      tools,
      model(call) {
        player ??= play(call);
        return player.next(call).value;
      },
    },
  );
  const { status, tasks } = run.status();
  if (status !== "completed") throw new Error(`The replay is ${status}: ${JSON.stringify(tasks[0]?.details)}`);
  if (run.events.some(({ type }) => type === "context.summarized"))
    throw new Error("The replay has no script for a summary, and would not count its call.");
  return turns;
}
