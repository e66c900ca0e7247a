/** Access tokens in the shapes that Keycloak, Entra, Auth0 and Cognito give them. The issuer here is a mock. */
import { afterAll, expect, onTestFinished, test } from "vitest";
import { useEngine } from "../setup/engine.ts";
import { callApi, startIssuer, startServer } from "../setup/http.ts";

let issuer: Awaited<ReturnType<typeof startIssuer>>;
const task = (name, more) => ({
  name,
  nodes: {
    review: { type: "human", assignees: "role:finance", decisions: { approve: "done" }, ...more },
    done: { type: "end", result: "{{ person(nodes.review.by).name }}" },
  },
});
const reading = {
  name: "reading",
  nodes: {
    read: { type: "tool", tool: "readDocument", args: { document: "rates" }, next: "done" },
    done: { type: "end", result: "{{ nodes.read.title }}" },
  },
};
const engine = useEngine(async () => {
  issuer = await startIssuer();
  const oidc = { issuer: issuer.url, audience: "stepwell", rolesClaim: "groups", roles: { "g-fin": "finance" } };
  return {
    processes: [task("one"), task("all", { rule: "all" }), reading],
    people: { ops: { roles: ["admin"] } },
    auth: { oidc },
  };
});
afterAll(() => issuer.stop());

async function meAt(oidc, claims) {
  const server = await startServer(engine, { auth: { oidc: { issuer: issuer.url, audience: "stepwell", ...oidc } } });
  onTestFinished(() => server.stop());
  return (await callApi(server.url, await issuer.token({ sub: "u1", ...claims }), "GET", "/me")).json;
}

test.each([
  [
    "Keycloak",
    { rolesClaim: "realm_access.roles", actorClaim: "preferred_username" },
    { aud: ["stepwell", "account"], preferred_username: "u1", realm_access: { roles: ["finance"] } },
  ],
  [
    "Entra",
    { rolesClaim: "groups", actorClaim: "oid", roles: { "5f0e": "finance" } },
    { sub: "pairwise", oid: "u1", groups: ["5f0e", "admin"] },
  ],
  [
    "Auth0",
    { rolesClaim: "https://example.com/roles" },
    { aud: ["stepwell", "https://example.auth0.com/userinfo"], "https://example.com/roles": ["finance"] },
  ],
  [
    "Cognito",
    { rolesClaim: "cognito:groups" },
    { aud: undefined, token_use: "access", client_id: "stepwell", "cognito:groups": ["finance"] },
  ],
])("a token of %s gives its person and their roles", async (_, oidc, claims) => {
  expect(await meAt(oidc, claims)).toMatchObject({ signedIn: true, actor: "u1", roles: ["finance"] });
});

test.each([
  ["Keycloak without an audience mapper", { aud: "account", azp: "stepwell" }, '["account"]'],
  ["another of Cognito's clients", { aud: undefined, token_use: "access", client_id: "other" }, '["other"]'],
  [
    "a client whose token is for another API",
    { aud: "other", token_use: "access", client_id: "stepwell" },
    '["other"]',
  ],
  ["Entra with too many groups", { _claim_names: { groups: "src1" } }, "too many"],
])("a token of %s is refused with the cause", async (_, claims, cause) => {
  expect(await meAt({ rolesClaim: "groups" }, claims)).toMatchObject({
    signedIn: false,
    problem: expect.stringContaining(cause),
  });
});

test("without rolesClaim, a token gives no role", async () => {
  expect(await meAt({}, { groups: ["admin"], roles: ["admin"] })).toMatchObject({ signedIn: true, roles: [] });
});

test("a token's role lets its holder decide, until a newer token has lost it", async () => {
  const [first, second] = [await engine.start("one"), await engine.start("one")];
  const older = await issuer.token({ sub: "fay", name: "Fay Finance", groups: ["g-fin"], iat: 1000 });
  async function approve(instance) {
    const { id } = await instance.nextTask("review");
    const { json } = await callApi(engine.records.url, older, "GET", `/tasks`);
    expect(json.items.map((one) => one.id)).toContain(id);
    return (
      await callApi(engine.records.url, older, "POST", `/instances/${instance.id}/decide`, {
        task: id,
        decision: "approve",
      })
    ).status;
  }
  expect(await approve(first)).toBe(200);
  expect((await first.result()).result).toBe("Fay Finance");
  await callApi(engine.records.url, await issuer.token({ sub: "fay", groups: [], iat: 2000 }), "GET", "/me");
  expect(await approve(second)).toBe(403);
});

test("a tool reaches a document that is shared with a role from the starter's token", async () => {
  const [ops, gil] = [await issuer.token({ sub: "ops" }), await issuer.token({ sub: "gil", groups: ["g-fin"] })];
  const rates = { id: "rates", markdown: "# Rates", editors: ["role:finance"] };
  await callApi(engine.records.url, ops, "POST", "/documents", rates);
  expect((await callApi(engine.records.url, gil, "GET", "/documents/rates")).status).toBe(200);
  expect((await (await engine.start("reading", {}, { actor: "gil" })).result()).result).toBe("Rates");
});

test("a vote of all in a role that comes from tokens does not pass with those who happen to have signed in", async () => {
  await callApi(engine.records.url, await issuer.token({ sub: "flo", groups: ["g-fin"] }), "GET", "/me");
  const { details } = await (await engine.start("all")).nextTask("review");
  expect(details).toMatchObject({ code: "NO_ASSIGNEE", message: expect.stringContaining("Use a quorum") });
});
