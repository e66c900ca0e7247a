/** OpenTelemetry traces. An instance is one trace, whose id is its uid, so no context travels through Temporal. */
import {
  type Attributes,
  type Context,
  context,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  TraceFlags,
  trace,
} from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import {
  BasicTracerProvider,
  BatchSpanProcessor,
  ParentBasedSampler,
  RandomIdGenerator,
  type Sampler,
  type SpanExporter,
  TraceIdRatioBasedSampler,
} from "@opentelemetry/sdk-trace-base";
import type { TraceSettings } from "../../infra/config/traces.ts";
import { isFinalEvent } from "../../workflows/contract/events.ts";
import { sha256Of } from "../files/file-system.ts";
import { presetNameOf } from "../model/endpoints/presets.ts";
import { type Attempt, errorTypeOf, type Instrument } from "./instrument.ts";

type Ids = { traceId: string; spanId: string };

function idsOf({ instance: { uid } }: Attempt): Ids {
  return { traceId: uid.replaceAll("-", ""), spanId: sha256Of(uid).slice(0, 16) };
}

function under(ids: Ids, traceFlags: number = TraceFlags.SAMPLED): Context {
  return trace.setSpanContext(ROOT_CONTEXT, { ...ids, traceFlags, isRemote: true });
}

function placeOf({ instance, request }: Attempt): Attributes {
  return {
    "stepwell.instance": instance.id,
    "stepwell.tenant": instance.tenant,
    "stepwell.node": request.node,
    "stepwell.visit": request.visit,
  };
}

function fail(span: Span, type: string): void {
  span.setStatus({ code: SpanStatusCode.ERROR }).setAttribute("error.type", type);
}

function describe({ type, request: { tool, node, visit, call } }: Attempt): [string, Attributes] {
  if (type === "model")
    return [`invoke_agent ${node}`, { "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": node }];
  if (type !== "tool") return [type, {}];
  const names = { "gen_ai.tool.name": tool, "gen_ai.tool.type": "function", "gen_ai.tool.call.id": `${visit}:${call}` };
  return [`execute_tool ${tool}`, { "gen_ai.operation.name": "execute_tool", ...names }];
}

/** An instance's spans name a parent that nobody has sampled, so only an HTTP request can go by its caller. */
function samplerOf({ ratio, followsCaller }: TraceSettings): Sampler {
  const byRatio = new TraceIdRatioBasedSampler(ratio);
  if (!followsCaller) return byRatio;
  const [byCaller, byOwnParent] = [
    new ParentBasedSampler({ root: byRatio }),
    new ParentBasedSampler({ root: byRatio, remoteParentSampled: byRatio }),
  ];
  return {
    shouldSample: (parent, traceId, name, kind, ...rest) =>
      (kind === SpanKind.SERVER ? byCaller : byOwnParent).shouldSample(parent, traceId, name, kind, ...rest),
  };
}

export function startTraces(settings: TraceSettings, exporter: SpanExporter): Instrument & { stop(): Promise<void> } {
  const random = new RandomIdGenerator();
  let fixed: Ids | undefined;
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ "service.name": "stepwell" }).merge(
      detectResources({ detectors: [envDetector] }),
    ),
    sampler: samplerOf(settings),
    spanProcessors: [new BatchSpanProcessor(exporter)],
    idGenerator: {
      generateTraceId: () => fixed?.traceId ?? random.generateTraceId(),
      generateSpanId: () => fixed?.spanId ?? random.generateSpanId(),
    },
  });
  // So that a tool's own spans fall under its call. Where the configuration has set up OpenTelemetry, that stays.
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  trace.setGlobalTracerProvider(provider);
  const tracer = provider.getTracer("stepwell");

  /** The span that all others have named as their parent can be written only once the instance has ended. */
  function noteEnd(attempt: Attempt): void {
    const { header, standing, journal, records = journal } = attempt.request;
    if (!header || !standing || !records?.some(({ event }) => isFinalEvent(event.type))) return;
    const attributes = {
      ...placeOf(attempt),
      "stepwell.process": header.process.name,
      "stepwell.status": standing.status,
    };
    fixed = idsOf(attempt);
    const span = tracer.startSpan(
      `process ${header.process.name}`,
      { attributes, startTime: new Date(header.startedAt) },
      ROOT_CONTEXT,
    );
    fixed = undefined;
    if (standing.status === "failed") fail(span, "failed");
    span.end();
  }

  return {
    activity(attempt, run) {
      const [name, own] = describe(attempt);
      const attributes = { ...own, ...placeOf(attempt), "stepwell.attempt": attempt.number };
      return tracer.startActiveSpan(name, { attributes }, under(idsOf(attempt)), async (span) => {
        try {
          const result = await run();
          noteEnd(attempt);
          return result;
        } catch (error) {
          fail(span, errorTypeOf(error));
          throw error;
        } finally {
          span.end();
        }
      });
    },

    chat({ request, endpoint, params, reply }, attempt) {
      const { hostname, port, protocol } = new URL(endpoint.baseURL);
      const attributes = {
        ...placeOf(attempt),
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": presetNameOf(endpoint.preset),
        "gen_ai.request.model": endpoint.model,
        "gen_ai.request.max_tokens": request.maxTokens,
        "gen_ai.request.temperature": params.temperature,
        "gen_ai.request.top_p": params.topP,
        "gen_ai.request.seed": params.seed,
        "gen_ai.output.type": request.output ? "json" : "text",
        "server.address": hostname,
        "server.port": Number(port) || (protocol === "https:" ? 443 : 80),
      };
      const span = tracer.startSpan(`chat ${endpoint.model}`, { kind: SpanKind.CLIENT, attributes });
      reply
        .then(
          ({ model, finishReason, usage }) =>
            span.setAttributes({
              "gen_ai.response.model": model,
              "gen_ai.response.finish_reasons": [finishReason],
              "gen_ai.usage.input_tokens": usage.inputTokens,
              "gen_ai.usage.output_tokens": usage.outputTokens,
              "stepwell.cost": usage.cost,
            }),
          (error) => fail(span, errorTypeOf(error)),
        )
        .finally(() => span.end());
    },

    request({ method, route, traceparent }, run) {
      const [, traceId, spanId, flags = ""] =
        /^00-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})/.exec(traceparent ?? "") ?? [];
      const options = { kind: SpanKind.SERVER, attributes: { "http.request.method": method, "http.route": route } };
      const parent = traceId && spanId ? under({ traceId, spanId }, Number.parseInt(flags, 16)) : ROOT_CONTEXT;
      return tracer.startActiveSpan(`${method} ${route}`, options, parent, async (span) => {
        const status = await run();
        if (status >= 500) fail(span, String(status));
        span.setAttribute("http.response.status_code", status).end();
        return status;
      });
    },

    // The exporter has reported a failure already, and it must not keep the rest from stopping.
    stop: () => provider.shutdown().catch(() => undefined),
  };
}
