/** The HTTP request for a call of an operation. */
import type { Api, Operation } from "../../../infra/config/openapi.ts";
import type { Body, Parameter } from "../../../infra/config/openapi-arguments.ts";
import type { ToolContext, WorkingFiles } from "../../../infra/config/tool.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { fileRefSchema } from "../../../workflows/contract/files.ts";
import { isObject, type Json, type JsonObject, own, valueAt } from "../../../workflows/contract/json.ts";
import { asText } from "../../../workflows/contract/text.ts";
import { sha256Of } from "../../files/file-system.ts";
import { fitsInHeader } from "../../http-headers.ts";
import { encoded, joined, jsonOf, pairsOf, queryOf } from "./openapi-values.ts";

export interface HttpRequest {
  url: URL;
  method: string;
  headers: Headers;
  body: string | Blob | FormData | undefined;
}

/** Throws `INVALID_INPUT` for a value that cannot be sent as a value. */
export async function requestOf(
  api: Api,
  operation: Operation,
  args: JsonObject,
  { idempotencyKey, files }: ToolContext,
): Promise<HttpRequest> {
  const { method, parameters, policy } = operation;
  const given = (place: Parameter["in"]): [Parameter, Json][] =>
    parameters.flatMap((one): [Parameter, Json][] => {
      const value = own(args, one.argument) ?? null;
      if (one.in !== place || (value === null && place !== "path")) return [];
      return [[one, one.style === "json" ? jsonOf(value, [schemaOf(operation, one.argument)], policy.input) : value]];
    });

  const [template = "", fixedQuery] = operation.path.split("?");
  const inPath = new Map(given("path").map(([one, value]) => [one.name, pathValue(one, value)]));
  const filled = (text: string): string => text.replace(/\{([^}]+)\}/g, (_all, name) => inPath.get(name) ?? "");
  const url = new URL(api.baseURL);
  url.pathname = url.pathname.replace(/\/$/, "") + filled(template);
  const reserved = [...parameters.map(({ name }) => name), ...url.searchParams.keys(), api.auth?.query];
  const query = given("query").flatMap(([one, value]) => ownPairs(one.name, pairsOf(one.name, value, one), reserved));
  url.search = [url.search.slice(1), filled(fixedQuery ?? ""), queryOf(query)].filter(Boolean).join("&");

  const headers = new Headers({ accept: operation.accept, "user-agent": "stepwell" });
  for (const [one, value] of given("header")) {
    const text = joined(one.name, value, one, asText);
    if (!fitsInHeader(text)) throw invalid(one.argument, "goes in a header, which takes one line of ASCII");
    headers.set(one.name, text);
  }
  const cookies = given("cookie").flatMap(([one, value]) =>
    ownPairs(one.name, pairsOf(one.name, value, one), reserved),
  );
  if (cookies.length > 0) headers.set("cookie", queryOf(cookies, "; "));
  if (method !== "GET" || policy.risk !== "read") headers.set(operation.idempotencyHeader, uuidOf(idempotencyKey));

  const body = operation.body && (await bodyOf(operation, operation.body, args, files));
  // A form with files has a boundary in its type, and a file of any type has its own.
  if (
    body !== undefined &&
    operation.body &&
    operation.body.kind !== "multipart" &&
    !operation.body.mediaType.includes("*")
  )
    headers.set("content-type", operation.body.mediaType);
  return { url, method, headers, body };
}

function invalid(argument: string, problem: string): StepwellError {
  return new StepwellError("INVALID_INPUT", `args.${argument} ${problem}.`);
}

function schemaOf({ policy }: Operation, argument: string): Json | undefined {
  return valueAt(policy.input, ["properties", argument]);
}

/** A slash is sent as `%2F`. Some servers decode that before they route, so dots between slashes are refused too. */
function pathValue(parameter: Parameter, value: Json): string {
  const text = value === null ? "" : joined(parameter.name, value, parameter, encoded);
  const segments = decodeURIComponent(text).split(/[/\\]/);
  if (segments.every((one) => one === "") || segments.some((one) => /^(\.|%2e){1,2}(;|$)/i.test(one)))
    throw invalid(parameter.argument, 'goes in the path, so it may not be empty, or have "." or ".." as a part');
  return text;
}

/** The keys of an object may become names of their own, and must not pass for another parameter. */
function ownPairs(name: string, pairs: [string, string][], reserved: (string | undefined)[]): [string, string][] {
  const [other] = pairs.find(([key]) => key !== name && reserved.includes(key)) ?? [];
  if (other !== undefined) throw invalid(name, `may not have the key "${other}", which is another parameter`);
  return pairs;
}

/** Many services take only a UUID, or only a short key. */
function uuidOf(key: string): string {
  return sha256Of(key).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}

async function bodyOf(
  operation: Operation,
  body: Body,
  args: JsonObject,
  files: WorkingFiles,
): Promise<HttpRequest["body"]> {
  const { kind, fields, isRequired } = body;
  const { input } = operation.policy;
  const present = Object.entries(args).filter(([name]) => fields?.includes(name));
  const value = fields ? Object.fromEntries(present) : args.body;
  if (value === undefined || (fields && present.length === 0 && !isRequired)) return undefined;
  const schema = fields ? input : schemaOf(operation, "body");
  if (kind === "json") return jsonOf(value, [schema], input);
  if (kind === "text") return asText(value);
  if (kind === "file") return fileOf("body", value, files);
  const entries = Object.entries(isObject(value) ? value : {}).filter(([, part]) => part !== null);
  if (kind === "form") {
    const usual = (part: Json) => ({ style: isObject(part) ? "deepObject" : "form", explode: true });
    const names = fields ?? entries.map(([name]) => name);
    return queryOf(
      entries.flatMap(([name, part]) =>
        ownPairs(name, pairsOf(name, part, own(body.encoding, name) ?? usual(part)), names),
      ),
    );
  }
  const form = new FormData();
  for (const [name, part] of entries) {
    const items = Array.isArray(part) && (body.files.includes(name) || !part.some(isObject)) ? part : [part];
    for (const item of items) {
      if (body.files.includes(name)) form.append(name, await fileOf(name, item, files));
      else if (typeof item !== "object") form.append(name, asText(item));
      else form.append(name, jsonOf(item, [schemaOf(operation, name)], input));
    }
  }
  return form;
}

async function fileOf(argument: string, value: Json, files: WorkingFiles): Promise<File> {
  const file =
    typeof value === "string"
      ? (await files.list()).find(({ name }) => name === value)?.file
      : fileRefSchema.safeParse(value).data;
  if (!file) throw invalid(argument, "must be a file's reference, or the name of a working file");
  return new File([await files.read(file)], file.$file.split("/").at(-1) ?? "file", { type: file.mediaType });
}
