import { expect, test } from "vitest";
import { chargesOf, costText } from "../../client/cli/charges.ts";
import { treeOf, treeText } from "../../client/cli/tree-view.ts";
import { Records } from "../../client/sdk/records.ts";
import { freePortWith } from "../../infra/local/ports.ts";

const usage = { calls: 1, inputTokens: 100, outputTokens: 20, cachedTokens: 0, cost: 0.1 };
const estimated = { calls: 1, inputTokens: 100, outputTokens: 4096, cost: 0.2 };
const charges = { calls: 2, inputTokens: 230, outputTokens: 4116, cost: 0.3, estimated };

test("status and tree give the ledger's account, with estimates apart", () => {
  expect(costText(charges, usage)).toBe("2 model calls, 130 tokens in, 20 out, cost 0.1 + 0.2 estimated");
  const root = { id: "root", parent: null, label: null, status: "completed", nodes: [], progress: {}, items: [] };
  expect(treeText(treeOf([{ ...root, usage: charges }]))).toMatch(/root +completed +150$/);
});

test("without the HTTP server, status gives the instance's own count and says so", async () => {
  const records = new Records(`http://127.0.0.1:${await freePortWith([])}`);
  expect(costText(await chargesOf(records, "root"), usage)).toMatch(/^1 model call, 100 tokens in, .*; answers only/);
});
