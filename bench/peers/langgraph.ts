import { randomUUID } from "node:crypto";
import { Annotation, Command, DeltaChannel, END, interrupt, START, StateGraph } from "@langchain/langgraph";
import { InMemoryCache } from "@langchain/langgraph-checkpoint";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import type { Channel, LangGraph, PeerSettings, StartLangGraph } from "../peer.ts";

function thread(): { configurable: { thread_id: string }; durability: "sync"; recursionLimit: number } {
  return { configurable: { thread_id: randomUUID() }, durability: "sync", recursionLimit: 1_000_000 };
}

function loopOf(
  channel: Channel,
  checkpointer: PostgresSaver,
  { output }: PeerSettings,
): (steps: number) => Promise<void> {
  const outputs =
    channel === "default"
      ? Annotation<string[]>({ reducer: (all, more) => all.concat(more), default: () => [] })
      : new DeltaChannel<string[], string[]>((all, writes) => all.concat(...writes), {
          initialValueFactory: () => [],
          snapshotFrequency: channel === "tuned" ? 5000 : undefined,
        });
  const graph = new StateGraph(Annotation.Root({ outputs, steps: Annotation<number> }))
    .addNode("work", () => ({ outputs: [output()] }))
    .addEdge(START, "work")
    .addConditionalEdges("work", (state) => (state.outputs.length < state.steps ? "work" : END))
    .compile({ checkpointer });
  return async (steps) => {
    const { length } = (await graph.invoke({ steps }, thread())).outputs;
    if (length !== steps) throw new Error(`LangGraph made ${length} of ${steps} steps.`);
  };
}

function reviewOf(checkpointer: PostgresSaver, { ask }: PeerSettings): LangGraph["review"] {
  const State = Annotation.Root({
    feedback: Annotation<string>,
    answers: Annotation<Record<string, string>>({ reducer: (all, more) => ({ ...all, ...more }), default: () => ({}) }),
  });
  type Values = typeof State.State;
  return async ({ steps, dependent, rounds }, withCache) => {
    const builder = new StateGraph<typeof State, Values, typeof State.Update, string>(State);
    for (let at = 0; at < steps; at++) {
      const promptOf = ({ feedback, answers }: Values): string =>
        `Step ${at}: ${at === 0 ? feedback : at <= dependent ? answers.step0 : ""}`;
      // By default the key is the whole state, which differs in every round.
      const cachePolicy = withCache && { keyFunc: ([state]: unknown[]): string => promptOf(state as Values) };
      const node = async (state: Values): Promise<Partial<Values>> => ({
        answers: { [`step${at}`]: await ask(promptOf(state)) },
      });
      builder.addNode(`step${at}`, node, { cachePolicy }).addEdge(at === 0 ? START : `step${at - 1}`, `step${at}`);
    }
    const graph = builder
      .addNode("review", () => ({ feedback: interrupt<string, string>("Is it good?") }))
      .addEdge(`step${steps - 1}`, "review")
      .addConditionalEdges("review", ({ feedback }) => (feedback === "approve" ? END : "step0"))
      .compile({ checkpointer, ...(withCache && { cache: new InMemoryCache() }) });
    const config = thread();
    await graph.invoke({ feedback: "" }, config);
    for (let round = 0; round <= rounds; round++)
      await graph.invoke(new Command({ resume: round < rounds ? `revise ${round}` : "approve" }), config);
  };
}

export const start: StartLangGraph = async (settings) => {
  const checkpointer = PostgresSaver.fromConnString(settings.databaseURL, { schema: "langgraph" });
  await checkpointer.setup();
  const loop = (channel: Channel): ReturnType<typeof loopOf> => loopOf(channel, checkpointer, settings);
  const loops = { default: loop("default"), delta: loop("delta"), tuned: loop("tuned") };
  return {
    loop: (channel, steps) => loops[channel](steps),
    review: reviewOf(checkpointer, settings),
    stop: () => checkpointer.end(),
  };
};
