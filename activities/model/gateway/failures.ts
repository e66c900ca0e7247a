/** Sorts what went wrong by who can fix it. */
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import { PassingFault } from "../../runtime.ts";
import { Complaint } from "./complaint.ts";
import { type Endpoint, withoutKey } from "./endpoint.ts";
import { Unreached } from "./post.ts";

const QUOTED_CHARS = 500;

const MISTAKE = /tool_use_failed|json_validate_failed|output_parse_failed|(error parsing|failed to parse) tool call/i;
const OVERFLOW =
  /context_length_exceeded|exceed_context_size|maximum context length|range of input length|maximum model length|(prompt|input) is too long|exceeds? the (available |model's )?context|input token count.*exceeds/i;
const NO_BALANCE = /arrearage|insufficient.balance|billing_hard_limit|credit balance/i;
const NO_QUOTA = /insufficient_quota/i;
const BAD_KEY = /invalid.?api.?key|api key not valid/i;
const NO_MODEL = /model_not_found|model.not.exist|(invalid|unknown) model|model\b.{0,100}(not found|does not exist)/i;
/** These come with status 500, although waiting cures none of them. */
const SERVER_SETUP = /requires --[a-z]|--jinja|mmproj|input is not supported/i;
const PASSING_STATUSES = [408, 409, 425, 429];

/** The provider's words, if it objects to what the model wrote and not to the request. */
export function mistakeOf(error: unknown, endpoint: Endpoint): string | undefined {
  return error instanceof Complaint && MISTAKE.test(error.words) ? quoted(endpoint, error.message) : undefined;
}

/** Whether the request itself was at fault, so that another form of it might pass. */
export function objectsToRequest(error: unknown): error is Complaint {
  if (!(error instanceof Complaint) || OVERFLOW.test(error.words)) return false;
  return [400, 403, 422, 500, 501].includes(error.status ?? 0);
}

/** It has `unbilled: true` when the provider certainly made no tokens. Its absence does not imply a bill. */
export function classify(error: unknown, endpoint: Endpoint, attempt: number): StepwellError {
  const where = `The model "${endpoint.name}" at ${new URL(endpoint.baseURL).origin}`;
  if (error instanceof Complaint) {
    const failure = sorted(error, where, endpoint, attempt);
    return error.isRefusal ? Object.assign(failure, { unbilled: true }) : failure;
  }
  if (error instanceof Unreached) {
    const advice = `Check the server, and models.${endpoint.name}.baseURL or OPENAI_BASE_URL.`;
    const fault = new PassingFault("MODEL_FAILED", `${where} cannot be reached (${error.message}). ${advice}`);
    return Object.assign(fault, { unbilled: true });
  }
  return new PassingFault("MODEL_FAILED", `${where} failed: ${quoted(endpoint, messageOf(rootOf(error)))}.`);
}

function sorted(complaint: Complaint, where: string, endpoint: Endpoint, attempt: number): StepwellError {
  const { status, words, retryAfterMs } = complaint;
  const setting = `models.${endpoint.name}`;
  const said = quoted(endpoint, complaint.message).replace(/\.$/, "") || "no reason given";
  const message = `${where} failed: ${status ? `${status} ` : ""}${said}.`;
  const final = (advice: string): StepwellError => new StepwellError("MODEL_FAILED", `${message} ${advice}`);

  if (status && status < 400) return final(`Check ${setting}.baseURL.`);
  if (status === 413 || (status !== 429 && OVERFLOW.test(words))) return new StepwellError("CONTEXT_OVERFLOW", message);
  if (status === 402 || NO_BALANCE.test(words)) return final(`Top up the account behind ${setting}.apiKey.`);
  if (NO_QUOTA.test(words)) {
    const { attempts, waitMs } = endpoint.preset.quota;
    const advice = `The quota is used up: check the plan and the billing of the account behind ${setting}.apiKey.`;
    if (attempt >= attempts) return final(advice);
    return new PassingFault("MODEL_FAILED", `${message} ${advice}`, retryAfterMs ?? waitMs);
  }
  if (status !== 429 && NO_MODEL.test(words)) return final(`Check ${setting}.model, or STEPWELL_MODEL.`);
  if (status === 401 || status === 403 || BAD_KEY.test(words))
    return final(`Check ${setting}.apiKey, or OPENAI_API_KEY.`);
  if (status === 404 || status === 405)
    return final(`Check ${setting}.baseURL, which mostly ends in /v1, and ${setting}.model.`);
  if (SERVER_SETUP.test(words)) return final(`Check how the server at ${setting}.baseURL was started.`);
  const isPassing = status ? status >= 500 || PASSING_STATUSES.includes(status) : !/invalid_request/.test(words);
  if (isPassing) return new PassingFault("MODEL_FAILED", message, retryAfterMs);
  return final(`Check ${setting}.preset, and that ${setting}.model can do what the node asks of it.`);
}

/** The key goes before the cut, which could leave half of it. */
function quoted(endpoint: Endpoint, text: string): string {
  return excerpt(withoutKey(endpoint, text).replace(/\s+/g, " ").trim(), QUOTED_CHARS);
}

function rootOf(error: unknown): unknown {
  if (error instanceof AggregateError) return rootOf(error.errors[0]);
  return error instanceof Error && error.cause ? rootOf(error.cause) : error;
}

/** One error for a model and its failovers. Another attempt is worth making if any of them may recover. */
export function together(failures: StepwellError[]): StepwellError {
  if (failures.length === 1 && failures[0]) return failures[0];
  const message = failures.map((failure) => failure.message).join(" Its failover: ");
  const waits = failures.flatMap((failure) => (failure instanceof PassingFault ? (failure.retryAfterMs ?? 0) : []));
  if (waits.length === 0) return new StepwellError("MODEL_FAILED", message);
  // The next attempt starts with the first model again, so a wait that any of them asked for is kept.
  const asked = waits.filter((ms) => ms > 0);
  return new PassingFault("MODEL_FAILED", message, asked.length > 0 ? Math.min(...asked) : undefined);
}
