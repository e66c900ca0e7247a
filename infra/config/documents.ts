/** The configuration's `documents`: the gates that every release passes, the formats of exports, and limits. */
import { type CountryCode, isSupportedCountry } from "libphonenumber-js/min";
import { z } from "zod";
import {
  type Block,
  type DocumentContent,
  type DocumentReading,
  documentName,
  type Finding,
  SEVERITIES,
  type Severity,
} from "../../workflows/contract/documents.ts";
import { callable, duration } from "./forms.ts";
import type { KnowledgeReading } from "./tool.ts";

/** A version as gates and formats get it. A block's `text` is what a reader sees of it, without markup. */
export interface Draft extends DocumentContent {
  blocks: (Block & { text: string })[];
}

/** It reaches the whole tenant, so that a verdict does not depend on who asks. */
export interface GateContext {
  tenant: string;
  documents: DocumentReading;
  knowledge: KnowledgeReading;
  signal: AbortSignal;
}

export interface Verdict {
  /** From 0 to 1. Default: 1 without findings, and 0 with any. */
  score?: number;
  findings: (Pick<Finding, "that" | "message"> & { block?: string | undefined; severity?: Severity })[];
}

export interface Gate {
  name: string;
  /** Of the findings that state none. Default: `block`. */
  severity?: Severity;
  /** It must give the same verdict for the same draft and stores. If it throws, the release is blocked. */
  run(draft: Draft, context: GateContext): Verdict | Promise<Verdict>;
}

export interface Format {
  mediaType: string;
  extension: string;
  /** It must give the same text for the same draft. */
  render(draft: Draft): string | Promise<string>;
}

/** `name` is the path by which an export's text refers to it, such as `media/oven.png`. */
export interface ExportFile {
  name: string;
  mediaType: string;
  content: string | Uint8Array;
}

/** Like a gate, it can read all of the tenant's documents. */
type ExportFiles = (
  draft: Draft,
  context: { format: string; documents: DocumentReading },
) => ExportFile[] | Promise<ExportFile[]>;

const BUILT_IN_GATES = ["personalData", "privateKnowledge", "bannedPhrases", "repetition", "grounding"];

const severity = (usual: Severity): z.ZodDefault<z.ZodEnum<{ block: "block"; warn: "warn" }>> =>
  z.enum(SEVERITIES).default(usual);
const phrases = z.array(z.string().regex(/[\p{L}\p{N}]/u, "must have a letter or a digit"));

const country = z.custom<CountryCode>(
  (code) => typeof code === "string" && isSupportedCountry(code),
  "must be a country's two capital letters, such as GB",
);
const USUAL_COUNTRIES: CountryCode[] = ["US", "CN", "GB", "DE", "FR", "NL", "ES", "IT", "IN", "JP", "AU", "BR"];

const gate: z.ZodType<Gate, Gate> = z.strictObject({
  name: documentName,
  severity: z.enum(SEVERITIES).optional(),
  run: callable<Gate["run"]>(),
});

const format: z.ZodType<Format, Format> = z.strictObject({
  mediaType: z.string().regex(/^[\w.+-]+\/[\w.+-]+$/, "must read like text/html"),
  extension: z.string().regex(/^\w[\w.-]{0,31}$/, "must read like html"),
  render: callable<Format["render"]>(),
});

export const documentSettingsSchema = z.strictObject({
  personalData: z
    .strictObject({
      severity: severity("block"),
      allow: phrases.default([]),
      /** Those whose phone numbers are found without a country code. */
      countries: z.array(country).default(USUAL_COUNTRIES),
    })
    .prefault({}),
  privateKnowledge: z.strictObject({ severity: severity("block") }).prefault({}),
  bannedPhrases: z.strictObject({ severity: severity("block"), phrases }).optional(),
  /** The corpus is the latest version of each document in `folder`. */
  repetition: z.strictObject({ severity: severity("warn"), folder: documentName }).optional(),
  grounding: z.strictObject({ severity: severity("warn") }).optional(),
  gates: z
    .array(gate)
    .refine(
      (gates) =>
        new Set([...BUILT_IN_GATES, ...gates.map(({ name }) => name)]).size === BUILT_IN_GATES.length + gates.length,
      `must differ in name from each other and from ${BUILT_IN_GATES.join(", ")}`,
    )
    .default([]),
  gateTimeout: duration.default("30s"),
  formats: z.record(documentName, format).default({}),
  /** The files that go with an export, such as its images. */
  exportFiles: callable<ExportFiles>().optional(),
  /** Of one version's Markdown, and again of its sources. */
  maxBytes: z.int().min(1).default(1_048_576),
  maxVersions: z.int().min(1).default(10_000),
});
export type DocumentSettings = z.infer<typeof documentSettingsSchema>;

/** Only adds types. */
export function defineGate(gate: Gate): Gate {
  return gate;
}
