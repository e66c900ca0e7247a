/** The workflow bundle's entry. It gives each run to the engine that began it. */

import { patched } from "@temporalio/workflow";
import { ENGINE, engineMark } from "../contract/temporal.ts";
import { SEALED_ENGINES } from "../sealed/engines.ts";
import { roundNumbersInThisRun } from "./payloads.ts";
import { runProcess } from "./run-process.ts";

/**
 * `patched` holds for every new run, and writes its mark into the history. In a replay it holds only if the history has
 * that mark.
 */
function chooseEngine(argument: unknown, continued?: unknown): Promise<unknown> {
  if (patched(engineMark(ENGINE))) return runProcess(argument, continued);
  const sealed = SEALED_ENGINES.find(({ engine }) => engine === 1 || patched(engineMark(engine)));
  if (!sealed) throw new Error("No engine has made this history.");
  if (sealed.engine === 1) roundNumbersInThisRun();
  return sealed.load().runProcess(argument, continued);
}

export { chooseEngine as process };
