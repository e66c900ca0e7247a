import { afterAll } from "vitest";
import { Records } from "../../client/sdk/records.ts";
import { useEngine } from "../setup/engine.ts";
import { callApi, startIssuer } from "../setup/http.ts";

export const SECRET = "the-acme-merger";
const away = { until: "2999-01-01", substitute: "sub" };
const PEOPLE = {
  default: { ops: { roles: ["admin"] } },
  acme: {
    boss: { roles: ["admin"] },
    ann: { roles: ["finance"] },
    xan: { roles: ["finance"] },
    gone: { away },
    sub: { substituteFor: ["gone", "ann"] },
  },
  rival: { boss: { roles: ["admin"] } },
};
export const NAMES = ["default/ops", "rival/boss", "rival/ann", "rival/sam", "acme/ops"].concat(
  ["boss", "ann", "xan", "sam", "eve", "cat", "new", "sub", "pager"].map((actor) => `acme/${actor}`),
);
export const keyOf = (name) => `key-of-${name}`.padEnd(40, "0");
export const apiKeys = NAMES.map((name) => ({
  key: keyOf(name),
  tenant: name.split("/")[0],
  actor: name.split("/")[1],
}));

export const deal = {
  name: "deal",
  title: "{{ input.subject }}",
  access: { start: "anyone", inspect: ["ann", "cat"] },
  nodes: {
    draft: { type: "agent", prompt: "Draft {{ input.subject }}", next: "review" },
    review: {
      type: "human",
      assignees: ["{{ input.to }}"],
      exclude: ["xan"],
      cc: ["cat"],
      show: ["input.subject"],
      decisions: { approve: "done" },
    },
    done: { type: "end" },
  },
};

const deals = {
  name: "deals",
  nodes: {
    each: {
      type: "call",
      process: "deal",
      forEach: "input.to",
      input: { subject: "part", to: "{{ item }}" },
      next: "done",
    },
    done: { type: "end" },
  },
};

export function useTenants() {
  const issuer = {} as Awaited<ReturnType<typeof startIssuer>>;
  const engine = useEngine(async () => {
    Object.assign(issuer, await startIssuer());
    return {
      processes: [deal, deals],
      script: () => `About ${SECRET}`,
      // It answers for "ops" in every tenant, as a directory that knows nothing of tenants would.
      people: (id, tenant) => (id === "ops" ? PEOPLE.default.ops : { ...PEOPLE[tenant]?.[id], tenant }),
      triggers: { deal: { secret: "trigger-secret-".repeat(3), actor: "sam", start: { process: "deal" } } },
      signingKey: "signing-key-".repeat(3),
      encryptionKey: "encryption-key-".repeat(3),
      auth: { apiKeys, oidc: { issuer: issuer.url, audience: "stepwell", clientId: "console", tenantClaim: "org" } },
    };
  });
  afterAll(() => issuer.stop());

  const as = (name, method, path, body?) => callApi(engine.records.url, name && keyOf(name), method, path, body);
  const recordsOf = (name) => new Records(engine.records.url, { token: keyOf(name) });
  const seenBy = async (name, id) => (await as(name, "GET", `/instances/${id}`)).status === 200;
  const inboxOf = async (name, id) => (await recordsOf(name).tasks()).items.filter(({ instance }) => instance === id);

  async function waiting(input = {}, { starter = "acme/sam", ...options } = {}) {
    const { id } = await recordsOf(starter).start("deal", { subject: SECRET, to: "role:finance", ...input }, options);
    return { id, task: (await engine.stepwell.instance(id).nextTask("review")).id };
  }

  return { engine, issuer, as, recordsOf, seenBy, inboxOf, waiting };
}
