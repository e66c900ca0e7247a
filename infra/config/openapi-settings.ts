import { z } from "zod";
import { isObject, type Json, type JsonObject } from "../../workflows/contract/json.ts";
import { callable } from "./forms.ts";
import { headerName, headerValue, serviceAuthSchema, serviceUrl } from "./service-auth.ts";
import { policyKeys } from "./tool.ts";

/** Taken from a method, so that a function with narrower types fits. */
export type CompensationArguments = { of(args: JsonObject, result: Json): object }["of"];

const compensate = z.union(
  [z.string().min(1), z.strictObject({ operation: z.string().min(1), args: callable<CompensationArguments>() })],
  'must be "none", the name of an operation, or { operation, args } with a function as args',
);

/** An HTTP service that an OpenAPI file describes, with the policy of its operations. */
export const openApiSchema = z.strictObject({
  spec: z.union(
    [z.string().min(1), z.custom<object>(isObject)],
    "must be the path of an OpenAPI file, or its content as an object",
  ),
  baseURL: serviceUrl.optional(),
  auth: serviceAuthSchema.optional(),
  headers: z.record(headerName, headerValue).optional(),
  idempotencyHeader: headerName.optional(),
  /** The operations that become tools. Default: all. */
  only: z.array(z.string().min(1)).min(1).optional(),
  ...policyKeys,
  /** For the operations whose method writes. */
  risk: policyKeys.risk.refine((risk) => risk !== "read", "may be read only for single operations, under tools"),
  compensate: z.literal("none").optional(),
  /** By the operation's name, where its policy differs. */
  tools: z.record(z.string(), z.strictObject({ ...policyKeys, compensate: compensate.optional() })).optional(),
});
export type OpenApiSettings = z.infer<typeof openApiSchema>;
