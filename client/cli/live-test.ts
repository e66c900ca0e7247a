/**
 * Scenarios on Temporal with the configured models. They get a server and stores of their own, touch no real
 * instance, and tell nobody of their tasks.
 */
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { toolboxOf } from "../../activities/tools/sources/table.ts";
import type { Configuration } from "../../infra/config/configuration.ts";
import { FILE_TOOLS } from "../../infra/config/file-tools.ts";
import type { Tool } from "../../infra/config/tool.ts";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { NO_USAGE } from "../../workflows/contract/instance.ts";
import type { Json } from "../../workflows/contract/json.ts";
import type { Definition } from "../../workflows/definition/schema.ts";
import { type Stack, startStack } from "../hosting/stack.ts";
import { Knowledge } from "../sdk/knowledge.ts";
import { Learning } from "../sdk/learning.ts";
import { liveSubject } from "../testing/scenarios/live.ts";
import { play } from "../testing/scenarios/play.ts";
import type { Outcome, Run } from "../testing/scenarios/report.ts";
import { resultKey, scriptOf } from "../testing/scenarios/script.ts";
import { remark } from "./common/output.ts";

const LONGEST_WAIT_MS = 30_000;
const RUN_MS = 600_000;

type Scripts = Map<string, { definition: Definition; keys: string[]; next(key: string): Json }>;

/** Only a tool that reads runs for real, and only where the scenario gives no result for it. */
function scripted(tool: Tool<unknown>, scripts: Scripts): Tool<unknown> {
  // A live test has a Temporal server of its own, where no other worker would take an activity.
  const { activity, ...local } = tool;
  return {
    ...local,
    run(args, context) {
      const script = scripts.get(context.instanceId);
      const key = script ? resultKey(script.definition, context.node, tool.name) : "";
      const isHarmless = tool.risk === "read" || FILE_TOOLS.includes(tool);
      return isHarmless && tool.run && !script?.keys.includes(key) ? tool.run(args, context) : script?.next(key);
    },
    ...(tool.compensate !== undefined && tool.compensate !== "none" && { compensate: () => undefined }),
  };
}

export async function playLive(
  given: Configuration,
  simulated: (Outcome & { virtualMs: number })[],
  runs: number,
): Promise<Outcome[]> {
  const asksModels = simulated.some(({ suite }) =>
    Object.values(suite.definition.nodes).some(({ type }) => type === "agent" || type === "conversation"),
  );
  if (asksModels && Object.keys(given.models).length === 0) {
    throw new StepwellError(
      "INVALID_CONFIG",
      "--live needs a model. Set OPENAI_API_KEY or OPENAI_BASE_URL, or models in the configuration.",
    );
  }
  const scripts: Scripts = new Map();
  const isolated = {
    temporal: { ...given.temporal, address: undefined },
    databaseUrl: undefined,
    s3: undefined,
    hooks: {},
    webhooks: [],
    notify: { language: given.notify.language },
    // Nobody else calls this server, and the test has no key of its own to sign in with.
    auth: undefined,
  };
  // The tools of MCP servers and APIs are listed once and then scripted like the others, so that none of them writes for real.
  const toolbox = toolboxOf(given);
  const packs = Object.fromEntries(
    await Promise.all(
      [...Object.keys(given.packs), ...Object.keys(given.mcp)].map(async (name) => [
        name,
        (await toolbox.named(name)).map((tool) => tool.name),
      ]),
    ),
  );
  const served = (
    await Promise.all(Object.keys({ ...given.mcp, ...given.openapi }).map((name) => toolbox.named(name)))
  ).flat();
  const configuration = {
    ...given,
    ...isolated,
    packs,
    mcp: {},
    openapi: {},
    tools: [...given.tools, ...served].map((tool) => scripted(tool, scripts)),
  };
  const data = await mkdtemp(join(tmpdir(), "stepwell-live-"));
  let stack: Stack | undefined;
  try {
    stack = await startStack(configuration, { data, port: 0, ui: false, logLevel: "error", notify: remark });
    const outcomes: Outcome[] = [];
    for (const { suite, scenario, virtualMs } of simulated) {
      const outcome: Outcome = { suite, scenario, runs: [] };
      outcomes.push(outcome);
      if (virtualMs > LONGEST_WAIT_MS) outcome.skipped = "it needs virtual time";
      else if (scenario.reviewed || scenario.unattended) outcome.skipped = "it needs reviewed cases";
      else for (let run = 0; run < runs; run++) outcome.runs.push(await playOnce(stack, scripts, outcome));
    }
    return outcomes;
  } finally {
    await stack?.stop();
    await toolbox.close();
    await rm(data, { recursive: true, force: true });
  }
}

/** Each run starts with the scenario's knowledge and libraries, and with nothing that an earlier run has learned. */
async function seed(
  { records, stores }: Stack,
  { suite, scenario }: Pick<Outcome, "suite" | "scenario">,
): Promise<void> {
  const { knowledge: entries = [], libraries = {} } = scenario;
  const [knowledge, learning] = [new Knowledge(records), new Learning(records)];
  for await (const { id } of knowledge.entries()) await knowledge.delete(id);
  await stores.database.script("delete from cases; delete from library_documents");
  for (const entry of entries)
    await knowledge.add({ ...(entry.scope !== "global" && { process: suite.definition.name }), ...entry });
  for (const [library, documents] of Object.entries(libraries))
    for (const [name, text] of Object.entries(documents))
      await learning.addDocument(library, Buffer.from(text), { name, mediaType: "text/markdown" });
}

async function playOnce(stack: Stack, scripts: Scripts, { suite, scenario }: Outcome): Promise<Run> {
  const { stepwell, records } = stack;
  await seed(stack, { suite, scenario });
  const id = `run-${scripts.size + 1}`;
  scripts.set(id, {
    definition: suite.definition,
    keys: Object.keys(scenario.results ?? {}),
    next: scriptOf(scenario.results, "TOOL_FAILED"),
  });
  const began = performance.now();
  const instance = await stepwell.start(suite.definition.name, scenario.input, { id, actor: scenario.actor });
  const played = await play(
    suite.definition,
    scenario,
    liveSubject(suite.definition, instance, records, AbortSignal.timeout(RUN_MS)),
  ).catch((error) => ({
    failures: [`the run broke off: ${messageOf(error)}`],
    events: [],
    usage: NO_USAGE,
  }));
  await instance.cancel();
  return { ...played, ms: performance.now() - began };
}
