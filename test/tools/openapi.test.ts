import { expect, test } from "vitest";
import { playSimulated } from "../../client/testing/scenarios/simulated.ts";
import { configure } from "../../infra/config/configuration.ts";
import { operationPolicies } from "../../infra/config/openapi.ts";
import { checkingFor, loadDefinition } from "../../infra/config/processes.ts";
import { json, service, toolsOf } from "./service.ts";

const KEY = "key/0123456789+abcdef";
const LONG = "9007199254740993123";
const CANCEL = "delete_accounts_account_payments_id";
const PAYMENT = { id: "a", amount: 1 };
const settings = (url, keys) => ({
  openapi: { bank: { spec: "bank.openapi.yaml", baseURL: `${url}/v2/`, auth: { apiKey: KEY }, ...keys } },
});
const configured = (keys, top) =>
  configure({ ...settings("http://127.0.0.1", keys), ...top }, import.meta.dirname, undefined, {});
async function bank(answer, keys) {
  const server = await service(answer);
  return { ...server, ...toolsOf(settings(server.url, keys)) };
}

test("each operation is a tool, whose risk comes from its method", () => {
  const { openapi, packs } = configured(
    { risk: "external", tools: { refund: { risk: "read" } } },
    { packs: { all: ["bank"] } },
  );
  const policies = operationPolicies(openapi);
  expect(policies.map(({ name, risk, idempotent }) => [name, risk, idempotent])).toEqual([
    ["bank_payments_list", "read", undefined],
    ["bank_pay", "external", undefined],
    [`bank_${CANCEL}`, "external", undefined],
    ["bank_refund", "read", undefined],
    ["bank_upload", "external", undefined],
  ]);
  expect(packs.all).toEqual(policies.map(({ name }) => name));
  expect(configured({ only: ["pay"] }).packs.bank).toEqual(["bank_pay"]);
});

test.each([
  [{ spec: "absent.yaml" }, "there is no such file"],
  [{ spec: "https://bank.example/openapi.json" }, "Save a copy"],
  [{ spec: { swagger: "2.0" } }, "Swagger 2.0"],
  [
    { spec: { openapi: "3.1.0", paths: { "/a": { get: { parameters: [{ $ref: "#/b" }] } } } } },
    'get_a, the $ref "#/b"',
  ],
  [{ baseURL: undefined }, "baseURL is required"],
  [{ auth: { bearer: undefined } }, "environment variable"],
  [{ risk: "read" }, "single operations"],
  [{ tools: { refnud: { confirm: true } } }, 'Did you mean "refund"?'],
  [{ tools: { pay: { compensate: "payments_list" } } }, "only reads"],
  [{ tools: { pay: { idempotent: true, compensate: "refund" } } }, '"refund" needs idempotent'],
])("the settings %j are refused", (keys, words) => {
  expect(() => configured(keys)).toThrow(words);
});

test("the checker and scenarios know the tools", async () => {
  const configuration = configured({ tools: { pay: { compensate: "refund" } } });
  const checking = checkingFor(configuration);
  const load = (tool, args) => {
    const nodes = { a: { type: "tool", tool, args, next: "b" }, b: { type: "end", compensate: true } };
    return loadDefinition("p", { name: "p", nodes }, checking);
  };
  expect(load("bank_pya").findings[0].message).toContain('"bank_pay"?');
  expect(load("bank_pay", { id: "a", amuont: 1 }).findings.map(({ message }) => message)).toEqual([
    'is not an argument of "bank_pay". Did you mean "amount"?',
    'lacks amount, which "bank_pay" requires',
  ]);
  expect(["bank_payments_list", "bank_pay", "bank"].map(checking.onlyReads)).toEqual([true, false, false]);
  const scenario = { name: "s", results: { a: [{ id: 1 }] }, steps: [], expect: { status: "completed" } };
  const tools = operationPolicies(configuration.openapi);
  const played = await playSimulated(load("bank_pay", PAYMENT).definition, scenario, { tools });
  expect(played.failures).toEqual([]);
});

test("path, query and header values stay values", async () => {
  const { call, requests } = await bank();
  const args = { id: "a/b?c#d%", q: "x&key=1#", tag: ["a b", "ü"], ids: [1, LONG], range: { from: 1 }, "X-Trace": "t" };
  await call("bank_payments_list", args);
  await call("bank_payments_list", { id: "a..b", q: null });
  expect(requests.map(({ url }) => url.replace(`key=${encodeURIComponent(KEY)}`, "KEY"))).toEqual([
    `/v2/accounts/a%2Fb%3Fc%23d%25/payments?q=x%26key%3D1%23&tag=a%20b&tag=%C3%BC&ids=1,${LONG}&range%5Bfrom%5D=1&KEY`,
    "/v2/accounts/a..b/payments?KEY",
  ]);
  expect(requests[0].headers["x-trace"]).toBe("t");
  const paths = ["", ".", "..", "../admin", "a\\..\\b", "%2e%2e", "..;"].map((id) => ({ id }));
  for (const bad of [...paths, { more: { q: "other" } }, { "X-Trace": "a\r\nb: c" }, { key: "mine" }, { limit: LONG }])
    await expect(call("bank_payments_list", { id: "a", ...bad })).rejects.toMatchObject({ code: "INVALID_INPUT" });
  expect(requests).toHaveLength(2);
});

test("a write carries its key, and long ids keep their digits both ways", async () => {
  const answer = (_request, response) => json(response, `{"id":${LONG},"round":1500000000000000000,"n":7}`, 201);
  const { call, requests } = await bank(answer);
  const args = { id: "a", amount: 1.5, reference: LONG, payee: { id: 7, parent: { id: LONG } } };
  expect(await call("bank_pay", args, "one")).toEqual({ id: LONG, round: "1500000000000000000", n: 7 });
  expect(requests[0].body).toBe(`{"amount":1.5,"reference":"${LONG}","payee":{"id":7,"parent":{"id":${LONG}}}}`);
  await call("bank_pay", { ...PAYMENT, payee: null }, "one");
  await call("bank_pay", PAYMENT, "two");
  const [first, again, other] = requests.map(({ headers }) => headers["x-idempotency-key"]);
  expect(first).toMatch(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
  expect([again === first, other === first]).toEqual([true, false]);
  await expect(call("bank_pay", { id: "a", amount: 0, reference: "a b", payee: { id: "7" } })).rejects.toThrow(
    /amount must be > 0.*reference must match.*payee.id must be integer/s,
  );
});

test("forms and files are sent, and a file that comes back is kept", async () => {
  const pdf = (_request, response) => response.writeHead(200, { "content-type": "application/pdf" }).end("%PDF");
  const { call, requests, files } = await bank(pdf);
  const file = await call("bank_refund", { payment: "a&b=c", metadata: { why: "late" } });
  expect(requests[0]).toMatchObject({
    body: "payment=a%26b%3Dc&metadata%5Bwhy%5D=late",
    headers: { "content-type": "application/x-www-form-urlencoded", "idempotency-key": expect.any(String) },
  });
  expect(String(await files.read(file))).toBe("%PDF");
  await call("bank_upload", { note: "hi", file });
  const form = await new Response(requests[1].body, { headers: requests[1].headers }).formData();
  expect([form.get("note"), form.get("file").type, await form.get("file").text()]).toEqual([
    "hi",
    "application/pdf",
    "%PDF",
  ]);
});

test.each([
  [400, "TOOL_FAILED", true],
  [401, "TOOL_FAILED", true],
  [429, "TOOL_FAILED", false],
  [503, "TOOL_FAILED", false],
  [500, "OUTCOME_UNKNOWN", false],
  [504, "OUTCOME_UNKNOWN", false],
])("after %i a write is %s, and the key is not quoted", async (status, code, isFinal) => {
  const { call, requests } = await bank(({ url }, response) => json(response, `${url} timed out`, status));
  const error = await call("bank_pay", PAYMENT).catch((thrown) => thrown);
  expect([error.code, error.nonRetryable === true, requests.length]).toEqual([code, isFinal, 1]);
  expect(error.message).toContain("key=[secret] timed out");
  await expect(call("bank_payments_list", { id: "a" })).rejects.toMatchObject({ code: "TOOL_FAILED" });
});

test("a broken connection leaves the outcome unknown, and a refused one does not", async () => {
  const { call, stop } = await bank(({ url }, response) =>
    url.includes("/half/") ? response.writeHead(200).write("{", () => response.destroy()) : response.destroy(),
  );
  for (const id of ["a", "half"])
    await expect(call("bank_pay", { id, amount: 1 })).rejects.toMatchObject({ code: "OUTCOME_UNKNOWN" });
  await stop();
  await expect(call("bank_pay", PAYMENT)).rejects.toMatchObject({ code: "TOOL_FAILED", nonRetryable: false });
});

test("a redirect is followed only within the origin", async () => {
  const elsewhere = await service();
  const { call, requests } = await bank(({ url, body }, response) => {
    const to = { near: [307, "/moved"], far: [307, elsewhere.url], done: [303, "/payments/1"] }[url.split("/")[3]];
    return to ? response.writeHead(to[0], { location: to[1] }).end() : json(response, body);
  });
  expect(await call("bank_pay", { id: "near", amount: 1 })).toEqual({ amount: 1 });
  expect(requests[1].url).toBe(`/moved?key=${encodeURIComponent(KEY)}`);
  expect(await call("bank_pay", { id: "done", amount: 1 })).toEqual({ location: "/payments/1" });
  await expect(call("bank_pay", { id: "far", amount: 1 })).rejects.toMatchObject({ code: "TOOL_FAILED" });
  await expect(call("bank_payments_list", { id: "far" })).rejects.toThrow("not followed");
  expect(elsewhere.requests).toEqual([]);
});

test("another operation undoes a write", async () => {
  const args = (_args, result) => ({ payment: result.id });
  const tools = { pay: { compensate: CANCEL }, upload: { compensate: { operation: "refund", args } } };
  const { undo, requests } = await bank(undefined, { tools });
  await undo("bank_pay", { id: "acct", amount: 1 }, { id: LONG });
  await undo("bank_upload", {}, { id: "r1" });
  expect(requests.map(({ method, url, body }) => [method, url.split("?")[0], body])).toEqual([
    ["DELETE", `/v2/accounts/acct/payments/${LONG}`, ""],
    ["POST", "/v2/refunds", "payment=r1"],
  ]);
  // The account's id must not be taken for the payment's.
  await expect(undo("bank_pay", { id: "7", amount: 1 }, {})).rejects.toThrow("id is required");
});

test("calls share one OAuth token, which is replaced when it is refused and is never quoted", async () => {
  let issued = 0;
  const provider = await service(({ body }, response) =>
    body.includes("client_secret=s3cret-s3cret")
      ? json(response, { access_token: `token-0123456789-${++issued}`, expires_in: "3600" })
      : json(response, { error: "invalid_client" }, 401),
  );
  let valid = 1;
  const answer = ({ headers: { authorization } }, response) =>
    json(response, { authorization }, authorization.endsWith(`-${valid}`) ? 200 : 401);
  const oauth = { tokenURL: provider.url, clientId: "app", clientSecret: "s3cret-s3cret", scopes: ["a", "b"] };
  const { call } = await bank(answer, { auth: { oauth } });
  const both = () => Promise.all([call("bank_pay", PAYMENT), call("bank_pay", PAYMENT)]);
  expect(await both()).toEqual(Array(2).fill({ authorization: "Bearer [secret]" }));
  expect(provider.requests[0]).toMatchObject({
    body: "grant_type=client_credentials&scope=a+b",
    headers: { authorization: `Basic ${btoa("app:s3cret-s3cret")}` },
  });
  valid = 2;
  await both();
  expect([issued, provider.requests.length]).toEqual([2, 3]);
  valid = 0;
  await expect(call("bank_pay", PAYMENT)).rejects.toThrow(/401.*Bearer \[secret\]/);
  const wrong = await bank(answer, { auth: { oauth: { ...oauth, clientSecret: "wrong" } } });
  await expect(wrong.call("bank_pay", PAYMENT)).rejects.toMatchObject({
    isMisconfigured: true,
    message: expect.stringContaining("invalid_client"),
  });
  expect(wrong.requests).toEqual([]);
});
