import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { classOf, errorOf, model, raw, SSE } from "./provider.ts";

const folder = process.env.STEPWELL_DATA && join(process.env.STEPWELL_DATA, "provider-responses");
if (!folder) process.stderr.write("\n*** SKIPPING THE RECORDED PROVIDER RESPONSES: STEPWELL_DATA is not set ***\n");

/** Each outcome, then its input, cached and output tokens. A list of names is the tools that were called. */
const EXPECTED = {
  "vercel-ai/alibaba-reasoning.chunks.jsonl": [["stop", 24, 0, 1355]],
  "vercel-ai/alibaba-reasoning.json": [["stop", 24, 0, 1668]],
  "vercel-ai/alibaba-text.chunks.jsonl": [["stop", 18, 0, 779]],
  "vercel-ai/alibaba-text.json": [["stop", 18, 0, 1064]],
  "vercel-ai/alibaba-tool-call.chunks.jsonl": [[["weather"], 295, 0, 22]],
  "vercel-ai/alibaba-tool-call.json": [[["weather"], 295, 0, 22]],
  "vercel-ai/deepseek-json.json": [["stop", 495, 320, 144]],
  "vercel-ai/deepseek-reasoning.chunks.jsonl": [["stop", 18, 0, 219]],
  "vercel-ai/deepseek-reasoning.json": [["stop", 18, 0, 345]],
  "vercel-ai/deepseek-text.chunks.jsonl": [["length", 13, 0, 400]],
  "vercel-ai/deepseek-text.json": [["length", 13, 0, 300]],
  "vercel-ai/deepseek-tool-call.chunks.jsonl": [[["weather"], 339, 320, 83]],
  "vercel-ai/deepseek-tool-call.json": [[["weather"], 339, 320, 92]],
  "vercel-ai/groq-reasoning.json": [["stop", 17, 0, 649]],
  "vercel-ai/groq-text.json": [["stop", 45, 0, 607]],
  "vercel-ai/groq-tool-call.chunks.jsonl": [[["weather"], 210, 0, 15]],
  "vercel-ai/groq-tool-call.json": [[["weather"], 218, 0, 15]],
  "vercel-ai/mistral-incremental-tool-call.chunks.jsonl": [[["webSearchTool"], 171, 128, 14]],
  "vercel-ai/mistral-text.json": [["stop", 13, 0, 434]],
  "vercel-ai/mistral-tool-call.chunks.jsonl": [[["weather"], 124, 0, 22]],
  "vercel-ai/mistral-tool-call.json": [[["weather"], 124, 0, 22]],
  // xAI and Gemini leave reasoning out of `completion_tokens`.
  "vercel-ai/xai-text.chunks.jsonl": [["stop", 12, 11, 342]],
  "vercel-ai/xai-text.json": [["stop", 12, 2, 322]],
  "vercel-ai/xai-tool-call.chunks.jsonl": [[["weather"], 307, 306, 253]],
  "vercel-ai/xai-tool-call.json": [[["weather"], 307, 244, 281]],
  "pydantic-ai/openai--compatible_api_with_tool_calls_without_id.json": [
    [["get_current_time"], 35, 0, 74],
    ["stop", 66, 0, 34],
  ],
  "pydantic-ai/deepseek--deepseek_deferred_capability_with_thinking.json": [
    [["load_capability"], 563, 512, 116],
    [["get_player_name", "roll_dice"], 875, 0, 79],
    ["stop", 976, 896, 61],
  ],
  "pydantic-ai/groq--tool_use_failed_error.json": [
    ["mistake"],
    [["get_something_by_name"], 301, 0, 52],
    ["stop", 336, 256, 96],
  ],
  "pydantic-ai/groq--tool_use_failed_error_streaming.json": [
    ["mistake"],
    [["get_something_by_name"], 304, 0, 49],
    ["stop", 339, 0, 58],
  ],
  "pydantic-ai/ollama--ollama_cloud_tool_output.json": [
    ["stop", 134, 0, 122],
    [["final_result"], 206, 0, 194],
  ],
  "pydantic-ai/ollama--ollama_local_native_output_uses_json_schema.json": [["stop", 136, 0, 15]],
  "pydantic-ai/openai--openai_tool_output.json": [
    [["get_user_country"], 68, 0, 12],
    [["final_result"], 89, 0, 36],
  ],
  "pydantic-ai/openrouter--openrouter_errors_raised.json": [["passing"], ["passing"], ["passing"]],
  // Its error only repeats that the answer reached its cap.
  "pydantic-ai/openrouter--openrouter_stream_error.json": [["length", 43, 0, 10]],
  "pydantic-ai/openrouter--openrouter_tool_optional_parameters.json": [[["find_education_content"], 568, 0, 48]],
  "pydantic-ai/zai--zai_preserved_thinking_round_trip.json": [
    ["stop", 17, 0, 172],
    ["stop", 198, 0, 134],
  ],
  "pydantic-ai/zai--zai_thinking_stream.json": [["stop", 13, 0, 564]],
};

function exchangesIn(file) {
  const text = readFileSync(join(folder, file), "utf8");
  if (file.endsWith(".jsonl")) {
    const lines = [...text.split("\n").filter(Boolean), "[DONE]"];
    const response = lines.map((line) => `data: ${line}\n\n`).join("");
    return [{ status: 200, contentType: SSE["content-type"], response }];
  }
  const value = JSON.parse(text);
  return Array.isArray(value) ? value : [{ status: 200, contentType: "application/json", response: value }];
}

/** What the model wrote, read without the gateway. */
function writtenIn(response) {
  const chunks =
    typeof response === "string"
      ? [...response.matchAll(/^data: (\{.*)$/gm)].map(([, one]) => JSON.parse(one))
      : [response];
  const parts = chunks.flatMap(({ choices = [] }) => choices.map((choice) => choice.delta ?? choice.message));
  return {
    text: parts.map((part) => part.content).join(""),
    reasoning: parts.map((part) => part.reasoning_content ?? part.reasoning).join(""),
    arguments: parts.flatMap((part) => (part.tool_calls ?? []).map((call) => call.function.arguments)).join(""),
  };
}

describe.skipIf(!folder)("recorded provider responses", () => {
  test("every recording has an expectation", () => {
    const files = readdirSync(folder, { recursive: true }).filter((file) => /\.jsonl?$/.test(file));
    const found = Object.fromEntries(files.map((file) => [file, exchangesIn(file).length]));
    expect(found).toEqual(Object.fromEntries(Object.entries(EXPECTED).map(([file, all]) => [file, all.length])));
  });

  const cases = Object.entries(EXPECTED).flatMap(([file, all]) => all.map((one, at) => [file, at, ...one]));
  test.each(cases)("%s, exchange %i, gives %j", async (file, at, outcome, inputTokens, cachedTokens, outputTokens) => {
    const { status, contentType, response } = exchangesIn(file)[at];
    const stream = typeof response === "string";
    const answer = raw(stream ? response : JSON.stringify(response), status, { "content-type": contentType });
    const { ask, bodies } = await model({ stream }, answer);
    if (outcome === "passing") {
      const error = await errorOf(ask());
      expect([classOf(error), error.unbilled]).toEqual(["passing", true]);
      expect(error.message).toContain("rate-limited");
      return;
    }
    const reply = await ask();
    expect(bodies).toHaveLength(1);
    if (outcome === "mistake") {
      expect(reply).toMatchObject({ mistake: expect.stringContaining("did not match schema"), toolCalls: [] });
      return;
    }
    const written = writtenIn(response);
    const names = Array.isArray(outcome) ? outcome : [];
    expect(reply).toMatchObject({
      text: written.text,
      finishReason: names.length > 0 ? "tool_calls" : outcome,
      toolCalls: names.map((name) => ({ name, id: expect.stringMatching(/./) })),
      usage: { calls: 1, inputTokens, cachedTokens, outputTokens },
    });
    expect([reply.reasoning ?? "", reply.mistake]).toEqual([written.reasoning, undefined]);
    expect(reply.toolCalls.map((call) => call.arguments).join("")).toBe(written.arguments || "{}".repeat(names.length));
    for (const call of reply.toolCalls) expect(JSON.parse(call.arguments)).toBeTypeOf("object");
  });
});
