/** Reads the OpenAPI files of a configuration, so that the checker, scenarios and workers know the same tools. */
import { messageOf } from "../../workflows/contract/errors.ts";
import { isObject, type Json, type JsonObject, own } from "../../workflows/contract/json.ts";
import type { Path, Problem } from "../../workflows/contract/problems.ts";
import { excerpt, suggest } from "../../workflows/contract/text.ts";
import { type Arguments, argumentsOf, type Written } from "./openapi-arguments.ts";
import { RequestSchemas } from "./openapi-schemas.ts";
import type { CompensationArguments, OpenApiSettings } from "./openapi-settings.ts";
import { Spec } from "./openapi-spec.ts";
import { type ServiceAuth, serviceUrl } from "./service-auth.ts";
import type { Tool } from "./tool.ts";

const READING = ["get", "head", "options"];
const METHODS = [...READING, "post", "put", "patch", "delete"];
const DESCRIPTION_LENGTH = 1000;

/** All of a tool but its code. */
export interface OperationPolicy extends Omit<Tool<unknown>, "run" | "activity" | "compensate" | "input"> {
  input: JsonObject;
  compensate?: "none" | { operation: string; args?: CompensationArguments };
}

export interface Operation extends Omit<Arguments, "input"> {
  /** Without the API's name in front. */
  id: string;
  method: string;
  path: string;
  accept: string;
  idempotencyHeader: string;
  policy: OperationPolicy;
}

export interface Api {
  baseURL: string;
  auth: ServiceAuth | undefined;
  headers: Record<string, string> | undefined;
  operations: Operation[];
}

type Report = (path: Path, message: string) => void;
type Listed = Written & { id: string; method: string; operation: JsonObject };

export function readApis(
  all: Record<string, OpenApiSettings>,
  folder: string,
): { apis: Record<string, Api>; problems: Problem[] } {
  const apis: Record<string, Api> = {};
  const problems: Problem[] = [];
  for (const [name, settings] of Object.entries(all)) {
    const report: Report = (path, message) => problems.push({ path: ["openapi", name, ...path], message });
    try {
      apis[name] = readApi(name, settings, new Spec(settings.spec, folder), report);
    } catch (error) {
      report(["spec"], `cannot be used: ${messageOf(error)}`);
    }
  }
  return { apis, problems };
}

export function operationPolicies(apis: Record<string, Api>): OperationPolicy[] {
  return Object.values(apis).flatMap(({ operations }) => operations.map(({ policy }) => policy));
}

/** An API's name stands for all its tools, by itself and as a member of a pack. */
export function withApiPacks(packs: Record<string, string[]>, apis: Record<string, Api>): Record<string, string[]> {
  const toolsOf = (name: string): string[] => own(apis, name)?.operations.map(({ policy }) => policy.name) ?? [name];
  return Object.fromEntries([
    ...Object.keys(apis).map((name) => [name, toolsOf(name)]),
    ...Object.entries(packs).map(([name, members]) => [name, members.flatMap(toolsOf)]),
  ]);
}

function readApi(name: string, settings: OpenApiSettings, spec: Spec, report: Report): Api {
  const { spec: _, baseURL, auth: stated, headers, idempotencyHeader, only, tools, risk, ...shared } = settings;
  const auth = stated?.apiKey && !stated.header && !stated.query ? { ...stated, ...keyPlace(spec, report) } : stated;
  const supplied = [
    ...[...Object.keys(headers ?? {}), auth?.header, idempotencyHeader].flatMap((one) => (one ? `header ${one}` : [])),
    ...(auth?.query ? [`query ${auth.query}`] : []),
  ].map((one) => one.toLowerCase());
  const listed = operationsIn(spec);
  if (listed.length === 0) throw new Error("it has no operation under paths");
  const schemas = new RequestSchemas(spec);
  const operationOf = ({ id, method, operation, ...written }: Listed): Operation => {
    const { input, ...places } = argumentsOf(spec, schemas, written, supplied);
    const { compensate, ...policy } = { ...shared, ...own(tools, id) };
    const said = [operation.summary, operation.description].filter((text) => typeof text === "string" && text);
    return {
      ...places,
      id,
      method: method.toUpperCase(),
      path: written.path,
      accept: acceptOf(spec, operation),
      idempotencyHeader: idempotencyHeader ?? places.idempotencyHeader ?? "Idempotency-Key",
      policy: {
        ...policy,
        name: `${name}_${id}`,
        description: excerpt(
          [...new Set(said)].join("\n") || `${method.toUpperCase()} ${written.path}`,
          DESCRIPTION_LENGTH,
        ),
        input,
        risk: own(tools, id)?.risk ?? (READING.includes(method) ? "read" : (risk ?? "write")),
        ...(compensate && {
          compensate: typeof compensate === "string" && compensate !== "none" ? { operation: compensate } : compensate,
        }),
      },
    };
  };
  const operations = listed
    .filter(({ id }) => only?.includes(id) ?? true)
    .map((one) => {
      try {
        return operationOf(one);
      } catch (error) {
        throw new Error(`in the operation ${one.id}, ${messageOf(error)}`);
      }
    });
  const ids = listed.map(({ id }) => id);
  for (const [at, id] of (only ?? []).entries())
    if (!ids.includes(id)) report(["only", at], `"${id}" is not an operation.${suggest(id, ids)}`);
  checkPolicies(Object.keys(tools ?? {}), operations, report);
  return { baseURL: baseURL ?? serverOf(spec, report), auth, headers, operations };
}

/** A misspelt name would leave an operation without the confirmation or the scopes that were meant for it. */
function checkPolicies(named: string[], operations: Operation[], report: Report): void {
  const ids = operations.map(({ id }) => id);
  const policyOf = (id: string): OperationPolicy | undefined => operations[ids.indexOf(id)]?.policy;
  for (const id of named) {
    const policy = policyOf(id);
    if (!policy) report(["tools", id], `is not one of the operations.${suggest(id, ids)}`);
    if (typeof policy?.compensate !== "object") continue;
    const other = policy.compensate.operation;
    const undoing = policyOf(other);
    const fault = (message: string): void => report(["tools", id, "compensate"], message);
    if (policy.risk === "read") fault(`is never used, since ${id} only reads`);
    else if (!undoing) fault(`names "${other}", which is not one of the operations.${suggest(other, ids)}`);
    else if (undoing.risk === "read") fault(`names "${other}", which only reads`);
    else if (policy.idempotent && !undoing.idempotent)
      fault(`is retried as ${id} is, so "${other}" needs idempotent: true as well`);
  }
}

function operationsIn(spec: Spec): Listed[] {
  const nameOf = (text: string): string => text.replace(/[^\p{L}\p{N}_.-]+/gu, "_").replace(/_+$/, "");
  const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
  const found = new Map<string, Listed>();
  for (const [path, given] of Object.entries(spec.follow(spec.root.paths))) {
    const item = path.startsWith("/") ? spec.follow(given) : {};
    for (const method of METHODS.filter((one) => isObject(item[one]))) {
      const operation = spec.follow(item[method]);
      const byPath = nameOf(`${method} ${path}`);
      const names = [nameOf(String(operation.operationId ?? "")), byPath];
      let id = names.find((name) => name && !found.has(name)) ?? byPath;
      for (let count = 2; found.has(id); count++) id = `${byPath}_${count}`;
      const parameters = [...listOf(item.parameters), ...listOf(operation.parameters)];
      const requestBody = method === "get" || method === "head" ? undefined : operation.requestBody;
      // Some documents add `#name` to a path, to list it twice.
      found.set(id, { id, method, operation, path: path.replace(/#.*/, ""), parameters, requestBody });
    }
  }
  return [...found.values()];
}

function acceptOf(spec: Spec, { responses }: JsonObject): string {
  const offered = Object.entries(spec.follow(responses))
    .filter(([status]) => status.startsWith("2"))
    .flatMap(([, response]) => Object.keys(spec.follow(spec.follow(response).content)));
  return offered.find((type) => /[/+]json\b/.test(type)) ?? "application/json, */*;q=0.8";
}

/** Of several servers the first is often the real one, so none is chosen by default. */
function serverOf(spec: Spec, report: Report): string {
  const servers = [spec.root.servers ?? []].flat().map((server) => spec.follow(server));
  const variables = spec.follow(servers[0]?.variables);
  const url = String(servers[0]?.url).replace(/\{([^}]+)\}/g, (whole, name) =>
    String(spec.follow(own(variables, name)).default ?? whole),
  );
  if (servers.length !== 1 || url.includes("{") || !serviceUrl.safeParse(url).success)
    report(["baseURL"], "is required, since the file does not name exactly one server with a full URL");
  return url;
}

function keyPlace(spec: Spec, report: Report): Pick<ServiceAuth, "header" | "query"> {
  const [scheme, other] = Object.values(spec.follow(spec.follow(spec.root.components).securitySchemes))
    .map((one) => spec.follow(one))
    .filter((one) => one.type === "apiKey" && (one.in === "header" || one.in === "query"));
  if (scheme && !other) return { [String(scheme.in)]: String(scheme.name) };
  report(["auth"], "needs header or query, since the file does not name exactly one place for an API key");
  return {};
}
