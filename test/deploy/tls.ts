/** TLS, mutual TLS and API keys, through a gate of our own before the test server. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test, vi } from "vitest";
import { connect } from "../../client/cli/common/connect.ts";
import { configure } from "../../infra/config/configuration.ts";
import { newAuthority } from "../setup/certificates.ts";
import { decide } from "../setup/engine.ts";
import { ready, realEnvironment, stepwell } from "../setup/programs.ts";
import { tempDir, temporalAddress } from "../setup/services.ts";
import { startTemporalGate } from "../setup/temporal-gate.ts";

const API_KEY = "an-api-key-for-the-test-gate";
const [authority, stranger] = [newAuthority(), newAuthority()];
const server = authority.issue("temporal.test");
const [client, intruder] = [authority.issue("client"), stranger.issue("client")];

const gates = {
  tls: await startTemporalGate({ server }),
  mutual: await startTemporalGate({ server, clientAuthority: authority.cert }),
  apiKey: await startTemporalGate({ server, apiKey: API_KEY }),
  both: await startTemporalGate({ server, clientAuthority: authority.cert, apiKey: API_KEY }),
};
afterAll(() => {
  for (const gate of Object.values(gates)) gate.stop();
});

const trust = { TEMPORAL_TLS_SERVER_CA_CERT_PATH: authority.cert, TEMPORAL_TLS_SERVER_NAME: "temporal.test" };
const pair = ({ cert, key }) => ({ TEMPORAL_TLS_CLIENT_CERT_PATH: cert, TEMPORAL_TLS_CLIENT_KEY_PATH: key });
const configured = (env) => configure({}, ".", undefined, { TEMPORAL_CONFIG_FILE: join(tempDir(), "none"), ...env });

async function reach(env) {
  const connected = await connect(configured(env));
  const described = connected.temporal.workflowService.describeNamespace({ namespace: "default" });
  return (await described.finally(() => connected.close())).namespaceInfo.name;
}

function saved(text) {
  const file = join(tempDir(), "file");
  writeFileSync(file, text);
  return file;
}

describe("connecting", () => {
  test("workers and the command line run a process with a client certificate and an API key", async () => {
    const env = {
      ...(await realEnvironment()),
      ...trust,
      ...pair(client),
      TEMPORAL_ADDRESS: gates.both.address,
      TEMPORAL_API_KEY: `${API_KEY}\n`,
      TEMPORAL_TLS_CLIENT_CERT_DATA: "",
      STEPWELL_API_KEY: "a-key-that-the-sample-project-asks-for",
    };
    const run = (...args) => stepwell([...args, "--config", "deploy/project/stepwell.config.ts"], env);
    const [worker] = await Promise.all([ready(run("worker")), run("deploy").ended]);
    const input = JSON.stringify({ question: "Where is my order?" });
    expect(await run("start", "reply", "--id", "over-tls", "--input", input).ended).toMatchObject({ code: 0 });

    const connected = await connect(configured(env));
    const instance = connected.instance("over-tls");
    await decide(instance, "review", "approve", { actor: "admin" });
    const { result } = await instance.result();
    await connected.close();
    expect(result).toEqual({ reply: expect.stringContaining("Thank you") });
    const { code, stdout, stderr } = await worker.signal("SIGTERM");
    expect([code, gates.both.refused]).toEqual([0, []]);
    expect(stdout + stderr).not.toContain(API_KEY);
  });

  const text = (file) => readFileSync(file, "utf8");
  const profile = `[profile.cloud]
api_key = "${API_KEY}"
tls = { server_name = "temporal.test", server_ca_cert_path = "${authority.cert}" }`;

  test.each([
    ["TLS alone", "tls", trust],
    ["a client certificate in files", "mutual", { ...trust, ...pair(client) }],
    [
      "a client certificate in variables",
      "mutual",
      { ...trust, TEMPORAL_TLS_CLIENT_CERT_DATA: text(client.cert), TEMPORAL_TLS_CLIENT_KEY_DATA: text(client.key) },
    ],
    [
      "a client certificate saved on Windows",
      "mutual",
      { ...trust, ...pair({ ...client, cert: saved(`\ufeff${text(client.cert).replaceAll("\n", "\r\n")}`) }) },
    ],
    ["an API key", "apiKey", { ...trust, TEMPORAL_API_KEY: API_KEY }],
    ["a profile", "apiKey", { TEMPORAL_CONFIG_FILE: saved(profile), TEMPORAL_PROFILE: "cloud" }],
  ])("%s is let in", async (_name, gate, env) => {
    expect(await reach({ TEMPORAL_ADDRESS: gates[gate].address, ...env })).toBe("default");
  });

  test.concurrent.each([
    ["no TLS", "tls", {}, /set TEMPORAL_TLS=true/],
    ["an unknown authority", "tls", { ...trust, TEMPORAL_TLS_SERVER_CA_CERT_PATH: stranger.cert }, /certificate.*\)/],
    ["another server's name", "tls", { ...trust, TEMPORAL_TLS_SERVER_NAME: "other.test" }, /other\.test/],
    ["no client certificate", "mutual", trust, /the client certificate/],
    ["a stranger's certificate", "mutual", { ...trust, ...pair(intruder) }, /the client certificate/],
    ["a wrong API key", "apiKey", { ...trust, TEMPORAL_API_KEY: "wrong" }, /refused the credentials/],
    ["an API key for a server without TLS", null, { TEMPORAL_API_KEY: API_KEY }, /Check TEMPORAL_TLS_/],
  ])("%s is named as the cause", async (_name, gate, env, words) => {
    const address = gates[gate]?.address ?? temporalAddress();
    const failure = await reach({ TEMPORAL_ADDRESS: address, ...env }).catch((error) => error);
    expect(failure).toMatchObject({ code: "UNAVAILABLE", message: expect.stringMatching(words) });
  });
});

test.each([
  [{ TEMPORAL_TLS_CLIENT_CERT_PATH: client.cert }, "go together"],
  [{ TEMPORAL_TLS_CLIENT_KEY_PATH: client.key }, "go together"],
  [pair({ cert: client.key, key: client.cert }), "CERT_PATH holds no certificate"],
  [pair({ cert: client.cert, key: client.cert }), "KEY_PATH holds no private key"],
  [pair({ cert: client.cert, key: intruder.key }), "is not the key of the certificate"],
  [{ TEMPORAL_TLS_SERVER_CA_CERT_PATH: saved("") }, "CA_CERT_PATH holds no certificate"],
  [{ TEMPORAL_TLS_SERVER_CA_CERT_PATH: "/nowhere/ca.pem" }, "/nowhere/ca.pem"],
])("settings that cannot work are refused at the start: %#", (env, words) => {
  expect(() => configured(env)).toThrow(words);
});

test("so is a certificate that has expired", ({ onTestFinished }) => {
  vi.setSystemTime(Date.now() + 2 * 86_400_000);
  onTestFinished(() => vi.useRealTimers());
  expect(() => configured(pair(client))).toThrow("expired on");
});

test("a header that carries a credential is a secret", () => {
  const { redact } = configured({ TEMPORAL_GRPC_META_AUTHORIZATION: "Bearer very-secret-words" });
  expect(redact("it was very-secret-words")).toBe("it was [secret]");
});
