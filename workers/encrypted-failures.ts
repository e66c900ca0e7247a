/**
 * Moves a failure's message and stack into a payload, where they are encrypted. The SDK loads this file by its path and
 * with `require`, so it must also be valid JavaScript.
 */
import { DefaultFailureConverter } from "@temporalio/common";

export const failureConverter = new DefaultFailureConverter({ encodeCommonAttributes: true });
