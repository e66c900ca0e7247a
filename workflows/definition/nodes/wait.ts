/** `wait`: waits for a duration, a time or a message. */
import { z } from "zod";
import {
  checkTimeout,
  type Keys,
  type NodeChecker,
  type NodeFormat,
  type NodeFrom,
  optionalRoute,
} from "../common/node-format.ts";
import { isWaitingTime, parseDuration, SPAN_FORM } from "../time/duration.ts";
import { parseInstant } from "../time/instant.ts";

export function waitSchema({ withOutput, condition, people, route, timeout }: Keys) {
  return z.strictObject({
    type: z.literal("wait"),
    ...withOutput,
    for: z.string(`must be ${SPAN_FORM}`).optional(),
    until: z.string().optional(),
    message: z.string().min(1).max(200).optional(),
    from: people.optional(),
    match: condition.optional(),
    again: z.enum(["wait", "reuse"]).optional(),
    timeout,
    onTimeout: route.optional(),
    next: route,
  });
}

type Wait = NodeFrom<typeof waitSchema>;

export const wait: NodeFormat<typeof waitSchema> = {
  schema: waitSchema,
  templates: ["for", "until", "from", "timeout"],
  sites: ({ match }) => [{ path: ["match"], form: "condition", text: match, extra: ["message", "output"] }],
  routes: ({ next, onTimeout }) => [{ path: ["next"], route: next }, ...optionalRoute(["onTimeout"], onTimeout)],
  messageName: ({ message }) => message,
  check(node, checker) {
    checkAwaited(node, checker);
    checkTimeout(node, checker);
    const write = node.message !== undefined && node.from === undefined && checker.writeAfter();
    if (write) {
      checker.report(
        [],
        `needs from, because "${write}" can write after it. Name who may send the message, or write from: anyone`,
      );
    }
  },
};

function checkAwaited(node: Wait, { report }: NodeChecker): void {
  if ([node.for, node.until, node.message].filter((key) => key !== undefined).length !== 1) {
    report([], "needs exactly one of for, until and message");
  }
  for (const key of ["match", "from"] as const)
    if (node[key] !== undefined && node.message === undefined) report([key], "goes with message");
  if (node.from?.length === 0) report(["from"], "must name somebody");
  if (node.for?.includes("{{") === false && parseDuration(node.for) === undefined && !isWaitingTime(node.for))
    report(["for"], `must be ${SPAN_FORM}`);
  if (node.until?.includes("{{") === false && parseInstant(node.until) === undefined) {
    report(["until"], 'must be a time such as "2030-01-31T09:00:00Z", or an expression inside {{ }}');
  }
}
