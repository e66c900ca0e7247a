import { expect, test } from "vitest";
import { resultOf } from "../../activities/tools/sources/mcp-result.ts";

test.for([
  [{ total: 2 }, { total: 2, files: ["the file"] }],
  [[1, 2], { value: [1, 2], files: ["the file"] }],
])("an MCP result of %j lists its files", async ([structuredContent, expected]) => {
  const content = [{ type: "image", data: "AAAA", mimeType: "image/png" }];
  expect(await resultOf({ content, structuredContent }, "chart", { write: async () => "the file" })).toEqual(expected);
});
