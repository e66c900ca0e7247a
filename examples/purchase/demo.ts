/** `npm start`: brings everything up, and takes one purchase through a send-back to its order. */
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { chargesText } from "../../client/cli/charges.ts";
import { printError, say } from "../../client/cli/common/output.ts";
import { askAtTerminal, type Decision, follow } from "../../client/cli/follow.ts";
import { stopSignal } from "../../client/cli/stop-signal.ts";
import { layersText } from "../../client/cli/views.ts";
import { type Stack, startStack } from "../../client/hosting/stack.ts";
import { DEFAULT_HTTP_PORT } from "../../client/sdk/records.ts";
import { loadConfiguration } from "../../infra/config/load.ts";
import { isPortFree } from "../../infra/local/ports.ts";
import { isStepwellError } from "../../workflows/contract/errors.ts";
import type { Task } from "../../workflows/contract/instance.ts";
import { DEFAULT_TEMPORAL_PORT } from "../../workflows/contract/temporal.ts";

const REQUEST = "Please buy 12 laptops from Northwind for 14400 in total.";
const COMMENT = "The total after our discount is 12900.";

const folder = fileURLToPath(new URL(".", import.meta.url));
const atTerminal = process.stdin.isTTY && process.stdout.isTTY;

async function purchase({ stepwell, records, uiUrl }: Stack): Promise<void> {
  const instance = await stepwell.start("purchase", { request: REQUEST }, { actor: "requester" });
  const webUi = uiUrl ? `\nWeb UI: ${uiUrl}/namespaces/default/workflows/${instance.id}` : "";
  const link = `Console: ${records.url}/instances/${instance.id}${webUi}`;
  say(`\nStarted ${instance.id}: "${REQUEST}"\n${link}\n`);

  let [reviews, sentBack] = [0, false];
  const decide = async (task: Task, signal: AbortSignal): Promise<Decision> => {
    if (task.kind !== "human")
      return atTerminal ? askAtTerminal(task, "ops", signal) : { decision: "fail", actor: "ops" };
    const isFirst = reviews++ === 0;
    if (!atTerminal)
      return isFirst ? { decision: "revise", actor: "m1", comment: COMMENT } : { decision: "approve", actor: "m1" };
    if (isFirst)
      say(`\nYou are the reviewer, here or as m1 in the console. Try "revise", with a comment such as: ${COMMENT}`);
    return askAtTerminal(task, "m1", signal);
  };
  const outcome = await follow(instance, records, {
    write: say,
    async decide(task, signal) {
      const decision = await decide(task, signal);
      // Held for a moment, so that the layers can be shown as the send-back leaves them, before the model is asked
      // again.
      if (decision.decision === "revise") sentBack = (await instance.pause({ actor: "ops" })).ok;
      return decision;
    },
    async saw({ type }) {
      if (type !== "context.restored" || !sentBack) return;
      say(
        `\nThe six layers after the send-back, as the model is about to see them:\n${layersText(await instance.context())}\n`,
      );
      sentBack = !(await instance.resume({ actor: "ops" })).ok;
    },
  });
  say(`\n${outcome.status}: ${JSON.stringify(outcome.result)} (${chargesText(outcome.usage)})\n${link}`);
}

let stack: Stack | undefined;
try {
  const configuration = await loadConfiguration(relative(".", join(folder, "stepwell.config.ts")));
  const { model, baseURL, script } = configuration.models.default ?? {};
  say("Starting Temporal, the stores and the workers. The first start takes longest.");
  if (!script) say(`The model is ${model}, at ${baseURL ? new URL(baseURL).origin : "OpenAI"}.`);
  const isFree = (
    await Promise.all([DEFAULT_HTTP_PORT, DEFAULT_TEMPORAL_PORT, DEFAULT_TEMPORAL_PORT + 1000].map(isPortFree))
  ).every(Boolean);
  const ports = isFree ? { port: DEFAULT_HTTP_PORT, temporalPort: DEFAULT_TEMPORAL_PORT } : { port: 0 };
  stack = await startStack(configuration, {
    ...ports,
    data: join(folder, ".stepwell"),
    logLevel: "error",
    notify: say,
  });
  if (script) say("Set OPENAI_API_KEY or OPENAI_BASE_URL to use a real one.");

  const quit = stopSignal();
  const finished = await Promise.race([purchase(stack).then(() => true), quit]);
  if (finished && atTerminal) {
    say(`\nTemporal stays up at ${stack.address}, and the console at ${stack.records.url}. Press Ctrl-C to stop.`);
    await quit;
  }
} catch (error) {
  if (!isStepwellError(error)) throw error;
  printError(error, false);
  process.exitCode = 1;
} finally {
  await stack?.stop();
}
process.exit();
