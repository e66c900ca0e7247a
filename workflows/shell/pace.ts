const GATHER_MS = { usual: 800, most: 5000 };
/** A batch that takes longer than this has stood in a queue. */
const PROMPT_MS = 150;
const WAIT_PER_DELAY = 30;

/**
 * How long records wait for others to travel with. Under load a step can take as long as the usual wait, and a batch
 * for each step would double the load. So the wait grows once two batches in a row have been slow.
 */
export class Pace {
  gatherMs: number = GATHER_MS.usual;
  #lastMs = 0;

  /** A batch has taken this long to be stored. */
  note(ms: number): void {
    const delay = Math.min(ms, this.#lastMs) - PROMPT_MS;
    this.gatherMs = Math.min(GATHER_MS.most, Math.max(GATHER_MS.usual, WAIT_PER_DELAY * delay));
    this.#lastMs = ms;
  }
}
