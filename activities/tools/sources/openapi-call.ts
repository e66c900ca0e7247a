/** Makes one call of an operation, and reads its answer. */
import type { Api, Operation } from "../../../infra/config/openapi.ts";
import type { ToolContext } from "../../../infra/config/tool.ts";
import { charsetOf, decodeText } from "../../../workflows/contract/decode.ts";
import { isStepwellError } from "../../../workflows/contract/errors.ts";
import { inexactNumbers, losesDigits, withLongNumbersQuoted } from "../../../workflows/contract/exact-numbers.ts";
import type { Json, JsonObject } from "../../../workflows/contract/json.ts";
import { Refusal } from "../../logic/tools/refusal.ts";
import { bytesOf, shortTextOf } from "../http/body.ts";
import { causeOf, connectionFailure, inDoubt, refusalOf } from "../http/failures.ts";
import type { SignedIn } from "../http/signed-in.ts";
import { keepFile } from "./keep-file.ts";
import { type HttpRequest, requestOf } from "./openapi-request.ts";

const MOST_REDIRECTS = 5;
const TEXT = /^text\/|[/+](json|xml|yaml|x-ndjson|x-www-form-urlencoded)\b|^$/i;

export interface Service {
  name: string;
  api: Api;
  http: SignedIn;
  /** Of a response. */
  mostBytes: number;
}

export async function callOperation(
  service: Service,
  operation: Operation,
  args: JsonObject,
  context: ToolContext,
): Promise<unknown> {
  const { name, api, http } = service;
  const isWrite = operation.policy.risk !== "read";
  const request = await requestOf(api, operation, args, context).catch((error) => {
    throw isStepwellError(error) ? Object.assign(error, { nonRetryable: true }) : error;
  });
  const response = await send(http, request, isWrite, context.signal).catch((error) => {
    throw connectionFailure(error, `the API "${name}"`, isWrite);
  });
  const { status, ok } = response;
  // 303 says that the write has been made, and where to look at it.
  if (ok || (isWrite && status === 303)) {
    const result = await resultOf(response, service, operation, context).catch((error) => {
      const failure = inDoubt(
        isWrite,
        `The API "${name}" answered ${status}, but that cannot be kept: ${causeOf(error)}`,
      );
      throw Object.assign(failure, { nonRetryable: error instanceof RangeError });
    });
    return http.cleaned(result);
  }
  const said = http.quote(await shortTextOf(response));
  const answered = `${operation.method} ${operation.path} was answered with ${status}`;
  const target = targetOf(response);
  if (target) {
    const message = `${answered}, a redirect to ${target.origin} that is not followed. See openapi.${name}.baseURL in the configuration.`;
    // A 302 may lead to a sign-in page, or follow the work as a 303 does.
    throw isWrite && status === 302 ? inDoubt(isWrite, message) : new Refusal(message, "final");
  }
  const message = `${answered}${status === 401 ? ` (see openapi.${name}.auth in the configuration)` : ""}: ${said || response.statusText}`;
  throw refusalOf(response, message) ?? inDoubt(isWrite, message);
}

/** Follows redirects only within the service's origin, so that neither credentials nor arguments go elsewhere. */
async function send(http: SignedIn, request: HttpRequest, isWrite: boolean, signal: AbortSignal): Promise<Response> {
  let { url, ...init } = request;
  for (let count = 0; ; count++) {
    const response = await http.fetch(url, { ...init, signal });
    const target = targetOf(response);
    const keepsRequest = [307, 308].includes(response.status) || (!isWrite && ["GET", "HEAD"].includes(init.method));
    const isFollowed = keepsRequest || (!isWrite && response.status === 303);
    if (target?.origin !== url.origin || target.username || !isFollowed || count === MOST_REDIRECTS) return response;
    await response.body?.cancel();
    url = target;
    if (!keepsRequest) init = { ...init, method: "GET", body: undefined };
  }
}

function targetOf({ status, headers, url }: Response): URL | undefined {
  const location = headers.get("location");
  const isRedirect = [301, 302, 303, 307, 308].includes(status);
  return isRedirect && location !== null && URL.canParse(location, url) ? new URL(location, url) : undefined;
}

async function resultOf(
  response: Response,
  { mostBytes }: Service,
  { policy }: Operation,
  { files }: ToolContext,
): Promise<unknown> {
  const bytes = await bytesOf(response, mostBytes);
  const location = response.headers.get("location");
  if (bytes.length === 0 || response.status === 303) return location === null ? null : { location };
  const mediaType = response.headers.get("content-type") ?? "";
  const text = TEXT.test(mediaType) ? textIn(bytes, mediaType) : undefined;
  if (text === undefined) return keepFile(files, policy.name, bytes, mediaType);
  // Services often send JSON under another type.
  return /[/+]json\b/i.test(mediaType) || /^\s*[[{]/.test(text) ? jsonIn(text) : text;
}

function textIn(bytes: Uint8Array, mediaType: string): string | undefined {
  try {
    return decodeText(bytes, charsetOf(mediaType));
  } catch {
    return undefined;
  }
}

/** Every integer past 2^53 becomes text, even one that a number happens to hold, since no result may have such a number. */
function jsonIn(text: string): Json {
  const isLong = (written: string): boolean => losesDigits(written) || inexactNumbers(Number(written)).length > 0;
  try {
    const value = JSON.parse(text);
    const quoted = withLongNumbersQuoted(text, isLong);
    return quoted === text ? value : JSON.parse(quoted);
  } catch {
    return text;
  }
}
