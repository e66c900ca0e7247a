/** Starts the engines, and has each client's own test runner drive them, over mutual TLS with an API key. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { newAuthority } from "../setup/certificates.ts";
import { decide, useEngine } from "../setup/engine.ts";
import { freshNamespace, tempDir } from "../setup/services.ts";
import { startTemporalGate } from "../setup/temporal-gate.ts";
import { faultsOf, vectors } from "../wire/files.ts";
import { LANGUAGES, processes, tools } from "./processes.ts";

const signingKey = "密钥-a-signing-key-for-the-interop-tests";
const encryptionKey = "an-encryption-key-for-the-interop-tests";

const apiKey = "an-api-key-for-the-interop-tests";

const guarded = useEngine({ processes, tools, signingKey, encryptionKey });
const plain = useEngine({ processes, tools });

let env: NodeJS.ProcessEnv;
beforeAll(async () => {
  // The engine refuses numbers from 2^53 to 10^21, which two of the vectors have.
  const hardValues = vectors("digests")
    .filter(({ json }) => !/e\+?20/.test(json))
    .map(({ json }) => JSON.parse(json));
  await guarded.start("review", hardValues, { id: "from-typescript", actor: "王芳", tenant: "acme" });
  for (const language of LANGUAGES)
    await decide(await plain.start("claim", { no: `${language}&1`, text: "被追尾" }), "review", "approve", {
      comment: "Fine",
    });
  const authority = newAuthority();
  const client = authority.issue("client");
  const server = authority.issue("temporal.test");
  const gate = await startTemporalGate({ server, clientAuthority: authority.cert, apiKey });
  env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(TEMPORAL|STEPWELL)_/.test(name))),
    TEMPORAL_CONFIG_FILE: join(tempDir(), "none.toml"),
    TEMPORAL_ADDRESS: gate.address,
    TEMPORAL_API_KEY: apiKey,
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: authority.cert,
    TEMPORAL_TLS_SERVER_NAME: "temporal.test",
    TEMPORAL_TLS_CLIENT_CERT_PATH: client.cert,
    TEMPORAL_TLS_CLIENT_KEY_PATH: client.key,
    TEMPORAL_NAMESPACE: guarded.configuration.temporal.namespace,
    STEPWELL_SIGNING_KEY: ` ${signingKey} , an-older-key`,
    STEPWELL_ENCRYPTION_KEY: encryptionKey,
    STEPWELL_URL: plain.records.url,
    INTEROP_PLAIN_NAMESPACE: plain.configuration.temporal.namespace,
    INTEROP_IDLE_NAMESPACE: await freshNamespace(),
  };
  return gate.stop;
});

async function passes(folder, program, args, signal) {
  const child = spawn(program, args, { cwd: folder, env, signal, stdio: ["ignore", "pipe", "pipe"] });
  const chunks = [];
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => chunks.push(chunk));
  // Also when time has run out.
  const [code] = await once(child, "close").finally(() => process.stdout.write(Buffer.concat(chunks)));
  expect(code).toBe(0);
  return Buffer.concat(chunks).toString();
}

test.concurrent("the Java client", async ({ signal }) => {
  const args = ["--batch-mode", "--no-transfer-progress", `-DargLine=${process.env.SHORT_JVM ?? ""}`, "surefire:test"];
  const output = await passes("client/languages/java", "mvn", args, signal);
  expect(output).toMatch(/Tests run: [1-9]\d*, Failures: 0, Errors: 0, Skipped: 0\s*$/m);
});

test.concurrent("the Python client", async ({ signal }) => {
  expect(await passes("client/languages/python", ".venv/bin/python", ["-m", "pytest", "-q"], signal)).not.toMatch(
    /\d skipped/,
  );
});

test("what the engine answers about their instances fits the schemas", async () => {
  const { items } = await guarded.records.instances({ limit: 200 });
  const processNames = items.map(({ process }) => process);
  expect(processNames).toEqual(expect.arrayContaining(LANGUAGES.map((language) => `${language}Pay`)));
  expect(items.map(({ status }) => status)).toEqual(expect.arrayContaining(["completed", "failed", "interrupted"]));
  for (const { id, status } of items) {
    const instance = guarded.stepwell.instance(id);
    expect(faultsOf("status", await instance.status())).toEqual([]);
    if (status !== "terminated") expect(faultsOf("context", await instance.context())).toEqual([]);
    if (status === "completed") expect(faultsOf("result", await instance.result())).toEqual([]);
  }
});
