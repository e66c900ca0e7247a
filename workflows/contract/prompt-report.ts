/** What went into a model's prompt and what was left out, in tokens. */
export interface PromptReport {
  budget: number;
  total: number;
  /** By layer, and for `prompt`, `conversation`, `tools`, `attachments` and `transcript`. */
  tokens: Record<string, number>;
  /** Each piece that went in, as its layer and its name there, with its tokens. */
  included: Record<string, number>;
  /** What did not fit. */
  leftOut: string[];
  /** Paths that the node cites or reads, and that had no value. */
  missing: string[];
}
