import { loadConfiguration } from "../../../infra/config/load.ts";
import { definitionsOf } from "../../../infra/config/processes.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { DEFAULT_TENANT } from "../../../workflows/contract/instance.ts";
import { canonicalJson, own } from "../../../workflows/contract/json.ts";
import { counted, listed } from "../../../workflows/contract/text.ts";
import type { Definition, Node } from "../../../workflows/definition/schema.ts";
import type { Backtested } from "../../testing/backtest/backtest.ts";
import { backtestRecent } from "../../testing/backtest/recent.ts";
import { type Calling, recordsFor } from "../common/connect.ts";
import { loadNamed } from "../common/load-named.ts";
import { print } from "../common/output.ts";
import { stageIn } from "./stage.ts";

/** The agents whose recorded answers were given to another prompt or by another model. */
function askedDifferently(changed: Definition, versions: Definition[]): string[] {
  const askOf = ({ system: shared }: Definition, node: Node | undefined): string | undefined => {
    if (node?.type !== "agent") return undefined;
    const { prompt, system, model, params, reads, trusted, attach, tools, examples, retrieve } = node;
    return canonicalJson(
      [shared, prompt, system, model, params, reads, trusted, attach, tools, examples, retrieve].map(
        (part) => part ?? null,
      ),
    );
  };
  return Object.entries(changed.nodes).flatMap(([id, node]) => {
    const now = askOf(changed, node);
    return now && versions.some((old) => (askOf(old, own(old.nodes, id)) ?? now) !== now) ? id : [];
  });
}

export async function backtest(
  file: string,
  options: Calling & { last?: number; from?: string; maxChanged?: number },
): Promise<void> {
  const { last = 1000, from, tenant, maxChanged } = options;
  const configuration = await loadConfiguration(options.config);
  const [definition, another] = definitionsOf(loadNamed([file], configuration));
  if (!definition || another)
    throw new StepwellError("INVALID_INPUT", `${file} is a folder. Name one definition's file.`);
  const stage = stageIn(configuration, tenant ?? DEFAULT_TENANT);
  const { instances, versions } = await backtestRecent(await recordsFor(configuration), stage, definition, {
    last,
    from,
    tenant,
  });
  const [changed = [], unrepeatable = []] = ["changed", "unrepeatable"].map((verdict) =>
    instances.filter((one) => one.verdict === verdict),
  );
  const notAsked = askedDifferently(definition, versions);
  const same = instances.length - changed.length - unrepeatable.length;
  // A gate that has judged nothing must not pass.
  const ok = maxChanged === undefined || (changed.length <= maxChanged && unrepeatable.length < instances.length);
  const lines = (some: Backtested[]): string[] =>
    some.flatMap(({ id, differences }) => [id, ...differences.map((text) => `  ${text}`)]);
  print(
    options,
    { ok, process: definition.name, instances: instances.length, same, changed, unrepeatable, notAsked },
    () =>
      [
        ...lines(changed),
        ...(unrepeatable.length > 0
          ? ["", "Not judged, since a replay on their own version does not repeat them:"]
          : []),
        ...lines(unrepeatable),
        ...(same < instances.length ? [""] : []),
        `${counted(instances.length, "instance")}: ${changed.length} would go another way, ${same} the same way` +
          (unrepeatable.length > 0 ? `, ${unrepeatable.length} not judged.` : "."),
        ...(notAsked.length > 0
          ? [
              `What ${listed(notAsked)} is asked has changed, and the recorded answers were used. Try that with stepwell eval.`,
            ]
          : []),
      ].join("\n"),
  );
  if (!ok) process.exitCode = 1;
}
