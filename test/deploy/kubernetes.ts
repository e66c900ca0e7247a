import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseAllDocuments, stringify } from "yaml";
import { ROLES, TASK_QUEUES } from "../../workflows/contract/temporal.ts";
import { composeServices, newVariables } from "../setup/compose.ts";
import { tempDir } from "../setup/services.ts";

const keda = await import(`${process.env.DEPLOY_TOOLS}/node_modules/@kubernetes-models/keda/keda.sh/v1alpha1/index.js`);

/** With the components switched on as a user would do it. */
function build(components) {
  const folder = tempDir();
  cpSync("deploy/kubernetes", folder, { recursive: true });
  const file = join(folder, "kustomization.yaml");
  writeFileSync(file, readFileSync(file, "utf8").replace("components: []", `components: [${components}]`));
  return parseAllDocuments(execFileSync("kustomize", ["build", folder], { encoding: "utf8" })).map((one) => one.toJS());
}

/** Throws unless each fits the schema of its kind. Only Kubernetes' own schemas refuse a key that they do not know. */
function validate(resources) {
  const isKeda = ({ apiVersion }) => apiVersion === "keda.sh/v1alpha1";
  for (const resource of resources.filter(isKeda)) new keda[resource.kind](resource).validate();
  const core = [...new Set(resources.filter((one) => !isKeda(one)).map((one) => stringify(one)))];
  const file = join(tempDir(), "all.yaml");
  writeFileSync(file, core.join("---\n"));
  const { status, stdout, stderr } = spawnSync("kubernetes-validate", ["--strict", file], { encoding: "utf8" });
  if (status !== 0 || stdout.match(/ passed for /g)?.length !== core.length) throw new Error(stdout + stderr);
}

const builds = { plain: build(""), apiKey: build("temporal-api-key"), mtls: build("temporal-mtls") };
const ofKind = (resources, wanted) => resources.filter(({ kind }) => kind === wanted);
const named = (kind, name) => ofKind(builds.plain, kind).find(({ metadata }) => metadata.name === `stepwell-${name}`);

test("every resource fits its schema, with each way of signing in to Temporal", () => {
  expect(() => validate(Object.values(builds).flat())).not.toThrow();
});

test("the validators refuse a misspelt key and a wrong type", () => {
  const changed = (resource, spec) => [{ ...resource, spec: { ...resource.spec, ...spec } }];
  expect(() => validate(changed(named("Deployment", "tool"), { replica: 1 }))).toThrow("replica");
  expect(() => validate(changed(named("ScaledObject", "tool"), { minReplicaCount: "1" }))).toThrow("minReplicaCount");
});

test.each([...ROLES, "server"])("%s has the command that the topology test runs", (name) => {
  const [{ args }] = named("Deployment", name).spec.template.spec.containers;
  expect(args.join(" ").replaceAll("=", " ")).toBe(composeServices(newVariables())[name].command);
});

test.each(ROLES)("%s scales by its own queue, and never to nothing", (role) => {
  const [{ data }] = ofKind(builds.plain, "ConfigMap");
  const metadata = {
    endpoint: data.TEMPORAL_ADDRESS,
    namespace: data.TEMPORAL_NAMESPACE,
    taskQueue: TASK_QUEUES[role],
    queueTypes: role === "workflow" ? "workflow" : "activity",
    targetQueueSize: expect.stringMatching(/^[1-9]\d*$/),
  };
  expect(named("ScaledObject", role).spec).toEqual({
    scaleTargetRef: { name: `stepwell-${role}` },
    minReplicaCount: expect.toSatisfy((count) => count > 0),
    maxReplicaCount: expect.any(Number),
    triggers: [{ type: "temporal", metadata }],
  });
  // It would undo KEDA's work at each apply.
  expect(named("Deployment", role).spec).not.toHaveProperty("replicas");
});

test.each([
  ["apiKey", ["TEMPORAL_API_KEY"]],
  ["mtls", ["TEMPORAL_TLS_CLIENT_CERT_PATH", "TEMPORAL_TLS_CLIENT_KEY_PATH"]],
])("with %s, every pod and every scaler has the credentials", (way, variables) => {
  const [{ metadata }] = ofKind(builds[way], "TriggerAuthentication");
  const scalers = ofKind(builds[way], "ScaledObject").map(({ spec }) => spec.triggers[0].authenticationRef.name);
  expect(scalers).toEqual(ROLES.map(() => metadata.name));
  const pods = builds[way].flatMap(({ spec }) => spec?.template?.spec.containers ?? []);
  expect(pods.map(({ env }) => env.map(({ name }) => name))).toEqual(
    [...ROLES, "server", "check"].map(() => variables),
  );
});

test("the check runs once, on the workers' image and settings, with no probe to end it", () => {
  const { backoffLimit, template } = named("Job", "check").spec;
  const [{ args, ...check }] = template.spec.containers;
  const [{ image, envFrom, securityContext, volumeMounts }] = named("Deployment", "workflow").spec.template.spec
    .containers;
  expect([backoffLimit, args]).toEqual([0, ["migrate", "--check"]]);
  expect(check).toEqual({
    name: "stepwell",
    image,
    envFrom,
    securityContext,
    volumeMounts,
    resources: expect.anything(),
  });
});

test("all the new workflow workers start at once, and an old one goes only when a new one is ready", () => {
  const { strategy, template } = named("Deployment", "workflow").spec;
  expect(strategy).toEqual({ rollingUpdate: { maxSurge: "100%", maxUnavailable: 0 } });
  expect(template.spec.containers[0].readinessProbe.httpGet.path).toBe("/readyz");
});

describe("rollout.sh", () => {
  /** Runs it with a stand-in for kubectl, and gives what it did to each Deployment and Job, in order. */
  function rollOut({ job = "SuccessCriteriaMet Complete", stuck = "none" }) {
    const folder = tempDir();
    const script = `#!/bin/sh
      echo "$*" >>${folder}/calls
      case "$*" in *"get job"*) echo "${job}" ;; *"rollout status"*=${stuck}) exit 1 ;; esac`;
    writeFileSync(join(folder, "kubectl"), script, { mode: 0o755 });
    const { status } = spawnSync("deploy/kubernetes/rollout.sh", { env: { PATH: `${folder}:${process.env.PATH}` } });
    const calls = readFileSync(join(folder, "calls"), "utf8").trim().split("\n");
    const selected = (call) => {
      const [, stage] = /stepwell\/stage=(\w+)/.exec(call) ?? [];
      return builds.apiKey.filter(({ metadata }) => metadata.labels?.["stepwell/stage"] === stage);
    };
    const steps = calls.flatMap((call) => {
      const [, verb, command] = /^--namespace stepwell (apply|rollout|exec .* -- (.*))/.exec(call) ?? [];
      if (command || !verb) return command ?? [];
      const names = selected(call).flatMap(({ spec, metadata }) =>
        spec?.template ? metadata.name.slice("stepwell-".length) : [],
      );
      return names.length > 0 ? `${verb === "apply" ? "apply" : "await"} ${names.sort().join(" ")}` : [];
    });
    return { status, steps, applied: calls.filter((call) => call.includes(" apply ")).flatMap(selected) };
  }
  const first = [...ROLES.filter((role) => role !== "workflow"), "server"].sort().join(" ");

  test("checks, replaces the workflow workers after all the others, and applies each resource once", () => {
    const { status, steps, applied } = rollOut({});
    expect([status, ...steps]).toEqual([
      0,
      "apply check",
      `apply ${first}`,
      `await ${first}`,
      "apply workflow",
      "await workflow",
      "stepwell deploy",
      "stepwell migrate",
    ]);
    expect(applied.map((one) => builds.apiKey.indexOf(one)).sort((a, b) => a - b)).toEqual([...builds.apiKey.keys()]);
  });

  test("replaces nothing after a failed check", () => {
    expect(rollOut({ job: "FailureTarget Failed" })).toMatchObject({ status: 1, steps: ["apply check"] });
  });

  test("leaves the workflow workers alone if the others do not come up", () => {
    const steps = ["apply check", `apply ${first}`, `await ${first}`];
    expect(rollOut({ stuck: "activities" })).toMatchObject({ status: 1, steps });
  });
});
