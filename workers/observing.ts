import type { WorkerOptions } from "@temporalio/worker";
import { observeEmbeddings } from "../activities/knowledge/embeddings/metered.ts";
import { observeChats } from "../activities/model/gateway/observers.ts";
import type { Attempt, Instrument } from "../activities/telemetry/instrument.ts";
import type { Role } from "../workflows/contract/temporal.ts";

/** Shows each activity of an instance to the instruments. With none, the worker has no interceptor. */
export function observingOptions(role: Role, instruments: readonly Instrument[]): Partial<WorkerOptions> {
  if (instruments.length === 0) return {};
  return {
    interceptors: {
      activity: [
        (context) => ({
          inbound: {
            execute(input, next) {
              const [instance, request] = input.args as [Attempt["instance"]?, Attempt["request"]?];
              if (!instance?.uid) return next(input);
              const { activityType: type, attempt: number } = context.info;
              const attempt: Attempt = { role, type, number, instance, request: request ?? {} };
              for (const { chat } of instruments) if (chat) observeChats(context, (call) => chat(call, attempt));
              for (const { embedding } of instruments) if (embedding) observeEmbeddings(context, embedding);
              return instruments.reduce<() => Promise<unknown>>(
                (run, { activity }) => (activity ? () => activity(attempt, run) : run),
                () => next(input),
              )();
            },
          },
        }),
      ],
    },
  };
}
