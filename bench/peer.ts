/** What the benchmarks ask of LangGraph. It is installed in `peers/` alone, so it is loaded by its path. */

/** A delta channel stores its whole value every 100 steps as it comes, and every 5,000, its most, when `tuned`. */
export type Channel = "default" | "delta" | "tuned";

export interface PeerSettings {
  databaseURL: string;
  /** The work of one step. */
  output(): string;
  ask(prompt: string): Promise<string>;
}

export interface LangGraph {
  /** One thread whose node appends an output to a channel, `steps` times. */
  loop(channel: Channel, steps: number): Promise<void>;
  /**
   * One thread of model steps and then a person's review, which sends it back to the first step `rounds` times. Only
   * the `dependent` steps after the first read its answer.
   */
  review(shape: { steps: number; dependent: number; rounds: number }, withCache: boolean): Promise<void>;
  stop(): Promise<void>;
}

export type StartLangGraph = (settings: PeerSettings) => Promise<LangGraph>;

export async function startLangGraph(settings: PeerSettings): Promise<LangGraph> {
  const peer: { start: StartLangGraph } = await import(new URL("./peers/langgraph.ts", import.meta.url).href);
  return peer.start(settings);
}
