/** Sorts what went wrong by who can fix it. */
import { isConfigurationFault, messageOf, misconfigured, StepwellError } from "../../../workflows/contract/errors.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import { PassingFault } from "../../runtime.ts";
import { type Endpoint, settingName } from "../endpoints/endpoint.ts";
import { KeyUnavailable, type Secrets } from "../endpoints/secrets.ts";
import { Unreached } from "./connection.ts";
import { ProviderError } from "./provider-error.ts";
import { RateLimited } from "./rate-limits.ts";

const QUOTED_CHARS = 500;

const MISTAKE = /tool_use_failed|json_validate_failed|output_parse_failed|(error parsing|failed to parse) tool call/i;
const OVERFLOW =
  /context_length_exceeded|exceed_context_size|maximum context length|range of input length|maximum model length|(prompt|input) is too long|exceeds? (the )?(available |model's )?context|input token count.*exceeds/i;
const NO_BALANCE = /arrearage|insufficient.balance|billing_hard_limit|credit balance/i;
const NO_QUOTA = /insufficient_quota/i;
const BAD_KEY = /invalid.?api.?key|api key not valid/i;
const NO_MODEL =
  /model_not_found|model.not.exist|(invalid|unknown) model|model\b.{0,100}(not found|does not exist)|not_found_error.*model|DeploymentNotFound|supported (api )?model names/i;
const BUSY = /rate.?limit|overloaded|too many requests|resource.exhausted/i;
const FILTERED = /content.?(filter|policy)|data.?inspection/i;
const ABOUT_PARAMS = /temperature|top_p|\bseed\b|effort|thinking/i;
/** These come with status 500, although waiting cures none of them. */
const SERVER_SETUP = /requires --[a-z]|--jinja|mmproj|input is not supported/i;
const PASSING_STATUSES = [408, 409, 425, 429];
const BUSY_STATUSES = [429, 529];

/** The request that failed. `isUnanswered` says that nothing of an answer had come. */
export interface Circumstances {
  endpoint: Endpoint;
  secrets: Secrets;
  attempt: number;
  isUnanswered: boolean;
}

/** The provider's words, if it objects to what the model wrote and not to the request. */
export function mistakeOf({ words, message }: ProviderError, secrets: Secrets): string | undefined {
  return MISTAKE.test(words) ? quoted(secrets, message) : undefined;
}

/** Whether the request itself was at fault, so that another form of it might pass. */
export function objectsToRequest(error: unknown): error is ProviderError {
  if (!(error instanceof ProviderError) || OVERFLOW.test(error.words)) return false;
  return [400, 403, 404, 422, 500, 501].includes(error.status ?? 0);
}

/** Whether a request was refused as malformed, in words that blame nothing that the gateway knows. */
export function isUnexplained({ status, words }: ProviderError): boolean {
  const causes = [NO_BALANCE, NO_QUOTA, BAD_KEY, NO_MODEL, BUSY, FILTERED, ABOUT_PARAMS, SERVER_SETUP];
  return (status === 400 || status === 422) && !causes.some((cause) => cause.test(words));
}

/** It has `unbilled: true` when the provider certainly made no tokens. Its absence does not imply a bill. */
export function classify(error: unknown, circumstances: Circumstances): StepwellError {
  const { endpoint, secrets, isUnanswered } = circumstances;
  const where = `The model "${endpoint.name}" at ${new URL(endpoint.baseURL).origin}`;
  const passing = (message: string): PassingFault => new PassingFault("MODEL_FAILED", `${where} ${message}`);
  if (error instanceof ProviderError) {
    const failure = sorted(error, where, circumstances);
    return error.isRefusal || (failure instanceof RateLimited && isUnanswered) ? unbilled(failure) : failure;
  }
  if (error instanceof Unreached) {
    const advice = `Check the server, any HTTPS_PROXY, and ${settingName(endpoint.name, "baseURL")}.`;
    return unbilled(passing(`cannot be reached (${error.message}). ${advice}`));
  }
  const said = quoted(secrets, messageOf(rootOf(error)));
  if (error instanceof KeyUnavailable)
    return unbilled(passing(`has no key, because the function models.${endpoint.name}.apiKey failed: ${said}.`));
  return passing(`failed: ${said}.`);
}

function unbilled(failure: StepwellError): StepwellError {
  return Object.assign(failure, { unbilled: true });
}

function sorted(error: ProviderError, where: string, { endpoint, secrets, attempt }: Circumstances): StepwellError {
  const { status, words, retryAfterMs } = error;
  const { name, preset } = endpoint;
  const setting = `models.${name}`;
  const said = quoted(secrets, error.message) || "no reason given";
  const message = `${where} failed: ${status ? `${status} ` : ""}${said}.`;
  const final = (advice: string): StepwellError => misconfigured("MODEL_FAILED", `${message} ${advice}`.trim());

  if (status && status < 400) return final(`Check ${setting}.baseURL.`);
  if (status === 413 || (status !== 429 && OVERFLOW.test(words))) return new StepwellError("CONTEXT_OVERFLOW", message);
  if (status === 402 || NO_BALANCE.test(words)) return final(`Top up the account behind ${setting}.apiKey.`);
  if (NO_QUOTA.test(words)) {
    const { attempts, mayBeRateLimit } = preset.quota;
    const advice = `The quota is used up: check the plan and the billing of the account behind ${setting}.apiKey.`;
    if (attempt >= attempts) return final(advice);
    return new (mayBeRateLimit ? RateLimited : PassingFault)("MODEL_FAILED", `${message} ${advice}`, retryAfterMs);
  }
  if (BUSY_STATUSES.includes(status ?? 0) || ((status ?? 500) >= 500 && BUSY.test(words)))
    return new RateLimited("MODEL_FAILED", message, retryAfterMs);
  if (NO_MODEL.test(words)) return final(`Check ${settingName(name, "model")}. ${preset.advice.model ?? ""}`);
  if (status === 401 || status === 403 || BAD_KEY.test(words)) return final(`Check ${settingName(name, "apiKey")}.`);
  if (status === 404 || status === 405)
    return final(`Check ${setting}.baseURL, which mostly ends in /v1, ${setting}.api and ${setting}.model.`);
  if (SERVER_SETUP.test(words)) return final(`Check how the server at ${setting}.baseURL was started.`);
  const isPassing = status ? status >= 500 || PASSING_STATUSES.includes(status) : !/invalid_request/.test(words);
  if (isPassing) return new PassingFault("MODEL_FAILED", message, retryAfterMs);
  if (ABOUT_PARAMS.test(words))
    return final(`Check the node's params, ${setting}.params, ${setting}.body and ${setting}.api.`);
  // This may be the provider's verdict on the content, which a process can have a route for.
  const advice = `Check ${setting}.preset, and that ${setting}.model can do what the node asks of it.`;
  return new StepwellError("MODEL_FAILED", `${message} ${advice}`);
}

/** Secrets go before the cut, which could leave half of one. */
function quoted(secrets: Secrets, text: string): string {
  return excerpt(secrets.outOfError(text).replace(/\s+/g, " ").trim(), QUOTED_CHARS).replace(/\.$/, "");
}

function rootOf(error: unknown): unknown {
  if (error instanceof AggregateError) return rootOf(error.errors[0]);
  return error instanceof Error && error.cause ? rootOf(error.cause) : error;
}

/** One error for a model and its failovers. Another attempt is worth making if any of them may recover. */
export function together(failures: StepwellError[]): StepwellError {
  if (failures.length === 1 && failures[0]) return failures[0];
  const message = failures.map((failure) => failure.message).join(" Its failover: ");
  const passing = failures.filter((failure) => failure instanceof PassingFault);
  if (failures.every(isConfigurationFault)) return misconfigured("MODEL_FAILED", message);
  if (passing.length === 0) return new StepwellError("MODEL_FAILED", message);
  // The next attempt starts with the first model again, so a wait that any of them asked for is kept.
  const asked = passing.flatMap(({ retryAfterMs }) => retryAfterMs || []);
  const Fault = passing.some((failure) => failure instanceof RateLimited) ? RateLimited : PassingFault;
  const fault = new Fault("MODEL_FAILED", message, asked.length > 0 ? Math.min(...asked) : undefined);
  return passing.every((failure) => "unbilled" in failure) ? unbilled(fault) : fault;
}
