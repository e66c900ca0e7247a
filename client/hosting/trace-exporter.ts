/** Sends spans to a collector, and says so when that fails: OpenTelemetry by itself would drop them in silence. */
import type { SpanExporter } from "@opentelemetry/sdk-trace-base";
import type { TraceSettings } from "../../infra/config/traces.ts";
import { httpsAgentFor, proxyFor } from "../../infra/system/proxy.ts";
import { messageOf } from "../../workflows/contract/errors.ts";

/** Loads only the library for the protocol that is asked for. */
async function exporterFor({ url, headers, protocol }: TraceSettings): Promise<SpanExporter> {
  if (protocol === "grpc") {
    const { OTLPTraceExporter } = await import("@opentelemetry/exporter-trace-otlp-grpc");
    const metadata = new (await import("@grpc/grpc-js")).Metadata();
    for (const [name, value] of Object.entries(headers ?? {})) metadata.set(name, value);
    return new OTLPTraceExporter({ url, metadata });
  }
  const { OTLPTraceExporter } = await (protocol === "http/json"
    ? import("@opentelemetry/exporter-trace-otlp-http")
    : import("@opentelemetry/exporter-trace-otlp-proto"));
  const { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: own, OTEL_EXPORTER_OTLP_ENDPOINT: shared } = process.env;
  const target = URL.parse(url ?? (own || shared || ""));
  // Without a proxy the exporter makes its own agent, from the standard variables for certificates.
  const agent = target && proxyFor(target) && httpsAgentFor(target, { keepAlive: true });
  return new OTLPTraceExporter({ url, headers, ...(agent && { httpAgentOptions: () => agent }) });
}

export async function traceExporter(settings: TraceSettings, warn: (message: string) => void): Promise<SpanExporter> {
  const exporter = await exporterFor(settings);
  const place = settings.url
    ? "traces.url and traces.headers"
    : "OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_EXPORTER_OTLP_HEADERS";
  let lastFailure = "";
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const failure = result.error ? messageOf(result.error) || "the collector cannot be reached" : "";
        if (failure && failure !== lastFailure)
          warn(
            `Traces cannot be sent: ${failure}. Check ${place}, and that the collector takes ${settings.protocol} there. ` +
              "OTEL_EXPORTER_OTLP_PROTOCOL sets another.",
          );
        lastFailure = failure;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}
