/** Where traces go and which are kept, from the configuration or OpenTelemetry's standard variables. */
import { z } from "zod";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { httpUrl } from "./forms.ts";

const protocolSchema = z.enum(["http/protobuf", "http/json", "grpc"]);
const SAMPLER = /^(parentbased_)?(always_on|always_off|traceidratio)$/;

export const tracesSchema = z.strictObject({
  url: httpUrl.optional(),
  headers: z.record(z.string(), z.string()).optional(),
  protocol: protocolSchema.optional(),
  ratio: z.number().min(0).max(1).optional(),
});

export interface TraceSettings {
  /** Without one, the exporter reads the standard variables for it by itself, as it does those for headers. */
  url?: string | undefined;
  headers?: Record<string, string> | undefined;
  protocol: z.infer<typeof protocolSchema>;
  ratio: number;
  /** An HTTP request with a `traceparent` is kept if its caller's trace is, whatever the ratio. */
  followsCaller: boolean;
}

type Environment = Record<string, string | undefined>;

function invalid(message: string): StepwellError {
  return new StepwellError("INVALID_CONFIG", message);
}

export function tracesOf(
  stated: z.infer<typeof tracesSchema> | undefined,
  env: Environment,
): TraceSettings | undefined {
  if (env.OTEL_SDK_DISABLED === "true" || env.OTEL_TRACES_EXPORTER === "none") return undefined;
  if (!stated && !env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT && !env.OTEL_EXPORTER_OTLP_ENDPOINT) return undefined;
  const { protocol = protocolIn(env), ratio, ...place } = stated ?? {};
  return { ...place, protocol, ...(ratio === undefined ? samplingIn(env) : { ratio, followsCaller: false }) };
}

function protocolIn(env: Environment): TraceSettings["protocol"] {
  const name = `OTEL_EXPORTER_OTLP_${env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL ? "TRACES_" : ""}PROTOCOL`;
  const protocol = protocolSchema.safeParse(env[name]?.toLowerCase() ?? "http/protobuf").data;
  if (!protocol) throw invalid(`${name} must be one of ${protocolSchema.options.join(", ")}.`);
  return protocol;
}

function samplingIn(env: Environment): Pick<TraceSettings, "ratio" | "followsCaller"> {
  const [, parentBased, kind] = SAMPLER.exec(env.OTEL_TRACES_SAMPLER?.toLowerCase() ?? "always_on") ?? [];
  if (!kind)
    throw invalid(
      "OTEL_TRACES_SAMPLER must be always_on, always_off or traceidratio, or one of those after parentbased_.",
    );
  const ratio = kind === "traceidratio" ? Number(env.OTEL_TRACES_SAMPLER_ARG ?? 1) : Number(kind === "always_on");
  if (!(ratio >= 0 && ratio <= 1)) throw invalid("OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1.");
  return { ratio, followsCaller: parentBased !== undefined };
}
