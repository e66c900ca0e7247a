import { workflowInfo } from "@temporalio/workflow";

const COMMANDS_PER_TASK = 90;
const BYTES_PER_TASK = 900 * 1024;

/** What one workflow task may emit. Temporal terminates a workflow whose task is too large for one message. */
export class Allowance {
  #task = -1;
  #commands = 0;
  #bytes = 0;

  /** False if it must wait for the next task. The first of a task always passes. */
  take(bytes: number): boolean {
    const task = workflowInfo().historyLength;
    if (task !== this.#task) [this.#task, this.#commands, this.#bytes] = [task, 0, 0];
    if (this.#commands > 0 && (this.#commands >= COMMANDS_PER_TASK || this.#bytes + bytes > BYTES_PER_TASK))
      return false;
    this.#commands++;
    this.#bytes += bytes;
    return true;
  }
}
