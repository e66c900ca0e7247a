/** Answers for `provider()` that refuse what the real providers are documented to refuse. Each calls a tool, then answers. */
import { event, raw, refuses, SSE, streams, whole } from "./provider.ts";

const named = (events) => raw(events.map((one) => `event: ${one.type}\n${event(one)}`).join(""), 200, SSE);
const halves = (text) => [text.slice(0, 3), text.slice(3)];
const hasUnionAtTop = (schema) => schema.type !== "object" || ["oneOf", "anyOf", "allOf"].some((key) => key in schema);
const objectsIn = (value) =>
  value && typeof value === "object" ? [value, ...Object.values(value).flatMap(objectsIn)] : [];
const hasOpenObject = (schema) =>
  objectsIn(schema).some((part) => part.type === "object" && part.additionalProperties !== false);
const firstBroken = (rules) => rules.find(([isBroken]) => isBroken)?.[1];

export const ANSWER = '{"city":"Paris"}';
export const ARGUMENTS = ['{"city":"Paris"}', '{"city":"Rome"}'];

function completion(body, extras = []) {
  const isDone = !body.tools || body.messages.at(-1).role === "tool";
  const tool_calls = ARGUMENTS.map((written, index) => ({
    index,
    id: `functions.weather:${body.messages.length}${index}`,
    function: { name: "weather", arguments: written },
    extra_content: extras[index],
  }));
  const [message, finish_reason] = isDone ? [{ content: ANSWER }, "stop"] : [{ tool_calls }, "tool_calls"];
  return body.stream ? streams({ choices: [{ delta: message, finish_reason }] }) : whole(message, { finish_reason });
}

/** OpenAI with a model that reasons, on both of its APIs. */
export function openAi(response, body) {
  if (response.req.url === "/v1/responses") return responses(response, body);
  const refusal = firstBroken([
    [response.req.url !== "/v1/chat/completions", "Invalid URL"],
    ["max_tokens" in body, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."],
    [
      body.tools?.some((tool) => hasUnionAtTop(tool.function.parameters)),
      "Invalid schema for function: schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf' at the top level.",
    ],
    [
      body.tools && body.reasoning_effort !== "none",
      "Function tools with reasoning_effort are not supported in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    ],
  ]);
  return (refusal ? refuses(400, refusal) : completion(body))(response);
}

export const REASONING = {
  type: "reasoning",
  id: "rs_1",
  summary: [{ type: "summary_text", text: "Two cities." }],
  encrypted_content: "sealed",
};

function responses(response, body) {
  const { input, tools } = body;
  const idsOf = (type) => input.filter((item) => item.type === type).map((item) => item.call_id);
  const reasoning = input.filter(({ type }) => type === "reasoning");
  const format = body.text?.format;
  const refusal = firstBroken([
    [["seed", "messages", "max_tokens", "response_format"].some((key) => key in body), "Unknown parameter."],
    [body.max_output_tokens < 16, "Invalid 'max_output_tokens': integer below minimum value."],
    [tools?.some((tool) => !tool.name || hasUnionAtTop(tool.parameters)), "Invalid schema for function."],
    [
      [...(tools ?? []), format].some((one) => one && one.strict !== false && hasOpenObject(one)),
      "Invalid schema: 'additionalProperties' is required to be supplied and to be false.",
    ],
    [reasoning.some((item) => !item.encrypted_content), "Item with id 'rs_1' not found. Items are not persisted."],
    [reasoning.some((item) => item.encrypted_content !== "sealed"), "The encrypted content could not be verified."],
    [
      input.some((item, at) => item.type === "reasoning" && !input[at + 1]?.id),
      "Item 'rs_1' of type 'reasoning' was provided without its required following item.",
    ],
    [
      input.some((item) => item.id?.startsWith("fc_")) && reasoning.length === 0,
      "Item 'fc_0' of type 'function_call' was provided without its required 'reasoning' item.",
    ],
    [`${idsOf("function_call")}` !== `${idsOf("function_call_output")}`, "No tool output found for function call."],
  ]);
  if (refusal) return refuses(400, refusal)(response);

  const isDone = !tools || input.at(-1).type === "function_call_output";
  const calls = ARGUMENTS.map((written, at) => ({
    type: "function_call",
    id: `fc_${at}`,
    call_id: `call_${input.length}${at}`,
    name: "weather",
    arguments: written,
  }));
  const logprobs = body.include?.includes("message.output_text.logprobs") ? [{ token: ANSWER, logprob: -1 }] : [];
  const message = { type: "message", id: "msg_1", content: [{ type: "output_text", text: ANSWER, logprobs }] };
  const isSealed = body.include?.includes("reasoning.encrypted_content");
  const output = [{ ...REASONING, ...(!isSealed && { encrypted_content: null }) }, ...(isDone ? [message] : calls)];
  const usage = { input_tokens: 1000, input_tokens_details: { cached_tokens: 600 }, output_tokens: 100 };
  const result = { object: "response", status: "completed", error: null, model: "gpt", output, usage };
  if (!body.stream) return raw(JSON.stringify(result))(response);
  return named([
    { type: "response.created", response: { ...result, status: "in_progress", output: [], usage: null } },
    { type: "response.reasoning_summary_text.delta", delta: "Two cities." },
    ...(isDone ? halves(ANSWER).map((delta) => ({ type: "response.output_text.delta", delta })) : []),
    ...output.map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response: result },
  ])(response);
}

export const SIGNATURE = { google: { thought_signature: "signed-by-gemini" } };

export function gemini(response, body) {
  const signatures = body.messages.flatMap(({ tool_calls }) =>
    tool_calls ? [tool_calls[0].extra_content?.google.thought_signature] : [],
  );
  const message = firstBroken([
    [signatures.includes(undefined), "Function call is missing a thought_signature in functionCall parts."],
    [
      signatures.some((one) => !["signed-by-gemini", "skip_thought_signature_validator"].includes(one)),
      "Corrupted thought signature.",
    ],
    [objectsIn(body.messages).some(({ type }) => type === "file"), "Invalid content part type: file"],
  ]);
  const refusal = raw(JSON.stringify([{ error: { code: 400, message, status: "INVALID_ARGUMENT" } }]), 400);
  return (message ? refusal : completion(body, [SIGNATURE]))(response);
}

export const THINKING = [
  { type: "thinking", thinking: "Two cities.", signature: "signed-by-claude" },
  { type: "redacted_thinking", data: "hidden" },
];

export const claudeError = (status, type, message) =>
  raw(JSON.stringify({ type: "error", error: { type, message } }), status);

export function claude(response, body) {
  const { messages, tools } = body;
  const blocks = messages.flatMap(({ content }) => content);
  const schema = body.output_config?.format?.schema;
  const callsAt = (at) => messages[at]?.content.filter(({ type }) => type === "tool_use").map(({ id }) => id) ?? [];
  const opensWithResults = (at) =>
    callsAt(at - 1).every((id, place) => messages[at]?.content[place]?.tool_use_id === id);
  const isSigned = (block) => THINKING.some((one) => JSON.stringify(one) === JSON.stringify(block));
  const refusal = firstBroken([
    [response.req.url !== "/v1/messages", "Not found"],
    [!body.max_tokens, "max_tokens: Field required"],
    [
      "seed" in body || ("temperature" in body && response.req.headers["anthropic-version"] !== "2023-06-01"),
      "temperature: Extra inputs are not permitted",
    ],
    [messages.some(({ role }, at) => role !== (at % 2 ? "assistant" : "user")), "messages: roles must alternate"],
    [messages.at(-1).role !== "user", "This model does not support assistant message prefill."],
    [blocks.some(({ type, text }) => type === "text" && !text.trim()), "text content blocks must be non-empty"],
    [blocks.some(({ id = "x" }) => !/^[\w-]+$/.test(id)), "tool_use.id: String should match pattern"],
    [
      messages.some((_, at) => !opensWithResults(at + 1)),
      "`tool_use` ids were found without `tool_result` blocks immediately after",
    ],
    [
      messages.some(({ content }, at) => content.some(({ tool_use_id: id }) => id && !callsAt(at - 1).includes(id))),
      "unexpected `tool_use_id` found in `tool_result` blocks",
    ],
    [
      blocks.some((block) => block.type.endsWith("thinking") && !isSigned(block)),
      "Invalid `signature` in `thinking` block",
    ],
    [objectsIn(body).filter((part) => part.cache_control).length > 4, "A maximum of 4 blocks with cache_control"],
    [
      tools?.some((tool) => hasUnionAtTop(tool.input_schema)),
      "input_schema does not support oneOf, allOf, or anyOf at the top level",
    ],
    [
      hasOpenObject(schema) || objectsIn(schema).some((part) => "minimum" in part),
      "output_config.format.schema: not supported",
    ],
  ]);
  if (refusal) return claudeError(400, "invalid_request_error", refusal)(response);

  const isDone = !tools || messages.at(-1).content[0].type === "tool_result";
  const [first, second] = ARGUMENTS.map((written, at) => ({
    type: "tool_use",
    id: `toolu_${messages.length}${at}`,
    name: "weather",
    input: JSON.parse(written),
  }));
  const content = isDone
    ? [THINKING[0], { type: "text", text: ANSWER }]
    : [THINKING[0], { type: "text", text: "I will look." }, first, THINKING[1], second];
  const usage = {
    input_tokens: 100,
    cache_read_input_tokens: 600,
    cache_creation_input_tokens: 300,
    output_tokens: 100,
  };
  const message = { type: "message", model: "claude", content, stop_reason: isDone ? "end_turn" : "tool_use", usage };
  return (body.stream ? named(claudeEvents(message)) : raw(JSON.stringify(message)))(response);
}

function claudeEvents({ content, stop_reason, usage, ...message }) {
  const pieces = (type, key, text) => halves(text).map((half) => ({ type, [key]: half }));
  const streamed = (block) => {
    if (block.type === "text") return [{ ...block, text: "" }, pieces("text_delta", "text", block.text)];
    if (block.type === "tool_use")
      return [{ ...block, input: {} }, pieces("input_json_delta", "partial_json", JSON.stringify(block.input))];
    if (block.type !== "thinking") return [block, []];
    const signature = { type: "signature_delta", signature: block.signature };
    return [
      { ...block, thinking: "", signature: "" },
      [...pieces("thinking_delta", "thinking", block.thinking), signature],
    ];
  };
  return [
    {
      type: "message_start",
      message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
    { type: "ping" },
    ...content
      .map(streamed)
      .flatMap(([content_block, deltas], index) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
    {
      type: "message_delta",
      delta: { stop_reason },
      usage: { input_tokens: null, output_tokens: usage.output_tokens },
    },
    { type: "message_stop" },
  ];
}
