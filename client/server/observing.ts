import type { MiddlewareHandler } from "hono";
import type { Caller } from "./caller.ts";
import type { Services } from "./services.ts";

/** Shows each request to the instruments and the log. Neither gets the query, the body or a header. */
export function observing({ instruments, logger }: Services, route: string): MiddlewareHandler {
  return async (context, next) => {
    const { method, path } = context.req;
    const served = { method, route, traceparent: context.req.header("traceparent") };
    const began = performance.now();
    const status = await instruments.reduce<() => Promise<number>>(
      (run, { request }) => (request ? () => request(served, run) : run),
      () => next().then(() => context.res.status),
    )();
    const { actor, tenant }: Partial<Caller> = context.get("caller") ?? {};
    const isRoutine = method === "GET" && status !== 401 && status !== 403;
    const ms = Math.round(performance.now() - began);
    logger[isRoutine ? "debug" : "info"]({ actor, tenant, status, ms }, `${method} ${path}`);
  };
}
