import { ApplicationFailure, defineUpdate, setHandler } from "@temporalio/workflow";
import { ENGINE, HAND_OVER, HAND_OVER_NOT_NEEDED } from "../contract/temporal.ts";

/**
 * Lets the workers of a later release take this run's instance. It is an update and no signal, because an update that
 * is turned down leaves nothing in the history. So it can be sent again and again, also to a worker that does not know it.
 */
export function offerHandOver(begin: () => void): void {
  let hasBegun = false;
  const validator = (engine: number): void => {
    if (hasBegun || !(engine > ENGINE))
      throw ApplicationFailure.nonRetryable("The run needs no hand-over.", HAND_OVER_NOT_NEEDED);
  };
  const accept = (_engine: number): void => {
    hasBegun = true;
    begin();
  };
  setHandler(defineUpdate<void, [number]>(HAND_OVER), accept, { validator });
}
