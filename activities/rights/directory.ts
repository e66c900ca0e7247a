import { Context } from "@temporalio/activity";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import type { Directory } from "../../workflows/contract/people.ts";
import { withDeadline } from "../runtime.ts";

const ATTEMPTS = 3;
const LOOKUP_MS = 10_000;

/**
 * Commands are judged in order, so a directory that stays down must end in a refusal, or it would hold up all the rest.
 */
export function impatient(directory: Directory): Directory {
  const asking = async <T>(lookUp: () => T | Promise<T>): Promise<T> => {
    try {
      return await withDeadline(LOOKUP_MS, "The look-up", async () => lookUp());
    } catch (error) {
      const code = Context.current().info.attempt < ATTEMPTS ? "UNAVAILABLE" : "BUSY";
      throw new StepwellError(
        code,
        `The directory of people (\`people\` in the configuration) failed: ${messageOf(error)}`,
      );
    }
  };
  const { members, knows } = directory;
  return {
    get: (id) => asking(() => directory.get(id)),
    ...(knows && { knows: (id: string) => asking(() => knows.call(directory, id)) }),
    ...(members && { members: (role: string) => asking(() => members.call(directory, role)) }),
  };
}
