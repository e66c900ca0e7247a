import { Gateway } from "../../../activities/model/gateway/gateway.ts";
import type { Configuration } from "../../../infra/config/configuration.ts";
import { loadConfiguration } from "../../../infra/config/load.ts";
import { definitionsOf, loadProcesses } from "../../../infra/config/processes.ts";
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { DEFAULT_TENANT } from "../../../workflows/contract/instance.ts";
import { isObject, own, valueAt } from "../../../workflows/contract/json.ts";
import { withoutVersion } from "../../../workflows/contract/process-name.ts";
import { suggest } from "../../../workflows/contract/text.ts";
import { expression } from "../../../workflows/definition/expressions/expression.ts";
import type { Definition, NodeOf } from "../../../workflows/definition/schema.ts";
import { Learning, type NodeName } from "../../sdk/learning.ts";
import type { Records } from "../../sdk/records.ts";
import { evaluate, type Variant, type VariantReport } from "../../testing/evaluation/evaluate.ts";
import { fieldsToScore, type Scoring } from "../../testing/evaluation/scoring.ts";
import { percent } from "../../testing/scenarios/percent.ts";
import { type Calling, deployedDefinition, recordsFor } from "../common/connect.ts";
import { loadNamed } from "../common/load-named.ts";
import { print, remark } from "../common/output.ts";
import { casesInFile, reviewedCases, type SourcedCase } from "./case-sources.ts";
import { nodeNamed } from "./common.ts";
import { evalText } from "./eval-report.ts";
import { chatWith, realPorts } from "./real-ports.ts";
import { stageIn } from "./stage.ts";

type Flags = Calling &
  Partial<Record<"cases" | "against" | "check" | "judge" | "rubric", string>> &
  Partial<Record<"model" | "fields", string[]>> &
  Partial<Record<"limit" | "minScore" | "maxWorse" | "concurrency", number>>;

const DEFAULT_LIMIT = 100;
const DEFAULT_CONCURRENCY = 4;

const refusal = (message: string): StepwellError => new StepwellError("INVALID_INPUT", message);

function agentIn({ name, definition }: Variant, id: string): NodeOf<"agent"> {
  const node = own(definition.nodes, id);
  if (node?.type === "agent" && node.forEach === undefined) return node;
  const agents = Object.keys(definition.nodes).filter((one) => definition.nodes[one]?.type === "agent");
  throw refusal(
    node?.type === "agent"
      ? `"${id}" has forEach, and so no one answer to score.`
      : `"${id}" is no agent of ${name}.${suggest(id, agents)}`,
  );
}

/** The baseline comes first. What is tried is the project's own file, since that is what has yet to ship. */
async function variantsOf(
  process: string,
  flags: Flags,
  configuration: Configuration,
  records: () => Promise<Records>,
): Promise<Variant[]> {
  const { against, model: models = [] } = flags;
  const deployed = async (name: string): Promise<Definition> => deployedDefinition(await records(), name);
  const local = process.includes("@")
    ? undefined
    : definitionsOf(loadProcesses(configuration)).find(({ name }) => name === process);
  const definition = local ?? (await deployed(process));
  const tried =
    models.length > 0 ? models.map((model) => ({ name: model, definition, model })) : [{ name: process, definition }];
  if (against === undefined) return tried;
  const version = /^[v@]?(\d+)$/.exec(against)?.[1];
  const name = version || against === "latest" ? `${definition.name}@${version ?? against}` : against;
  const [baseline] =
    name === against
      ? definitionsOf(loadNamed([against], configuration))
      : [await deployed(version ? name : definition.name)];
  return [{ name, definition: baseline ?? definition }, ...tried];
}

function checkFlags(
  { rubric, judge, maxWorse }: Flags,
  variants: Variant[],
  node: string,
  { models }: Configuration,
): void {
  if (rubric !== undefined && judge === undefined) throw refusal("--rubric goes with --judge.");
  if (maxWorse !== undefined && variants.length < 2)
    throw refusal("--max-worse needs something to compare with: --against, or two models.");
  for (const model of [
    ...variants.map((one) => [agentIn(one, node).model ?? "default", one.model].findLast(Boolean)),
    judge,
  ])
    if (model !== undefined && !own(models, model))
      throw new StepwellError(
        "INVALID_CONFIG",
        `"${model}" is not a configured model.${suggest(model, Object.keys(models))}`,
      );
}

/** A case that nothing scores would always pass, and so would a field that is misspelt. */
function checkCases(cases: SourcedCase[], scoring: Scoring, hasOwnCheck: boolean): void {
  for (const check of new Set([scoring.check, ...cases.map((one) => one.check)]))
    try {
      if (check !== undefined) expression(check);
    } catch (error) {
      throw refusal(`The check ${check} cannot be read: ${messageOf(error)}`);
    }
  const isScored = hasOwnCheck || scoring.check !== undefined || scoring.judge?.rubric !== undefined;
  const unscored = cases.find(
    (one) =>
      !isScored &&
      one.check === undefined &&
      (scoring.judge ? one.expected === undefined : fieldsToScore(one, scoring).length === 0),
  );
  if (unscored)
    throw refusal(
      `Nothing scores "${unscored.name}". Give it expected or check, or use --check, or --judge with --rubric.`,
    );
  const has = (field: string): boolean =>
    cases.some(
      ({ expected }) =>
        (valueAt(expected, field.split(".")) ?? (isObject(expected) ? expected[field] : undefined)) !== undefined,
    );
  const unknown = scoring.fields?.find((field) => !has(field));
  if (unknown) throw refusal(`No case expects a field "${unknown}".`);
}

/** Why the evaluation fails. A score is asked of what is tried, and not of `--against`. */
function failuresOf(
  reports: VariantReport[],
  { minScore = 0, maxWorse = Number.POSITIVE_INFINITY, against }: Flags,
): string[] {
  return reports.flatMap(({ name, errors, score, comparison }, at) => [
    ...(errors > 0 ? [`${name}: ${errors} of the cases could not be run.`] : []),
    ...(score < minScore && (at > 0 || against === undefined)
      ? [`${name}: ${percent(score)} is under --min-score.`]
      : []),
    ...(comparison && comparison.worse.length > maxWorse
      ? [`${name}: ${comparison.worse.length} got worse, which is over --max-worse.`]
      : []),
  ]);
}

export async function evalNode(target: string, flags: Flags): Promise<void> {
  const { process: given, node } = nodeNamed(target);
  const of: NodeName = { process: withoutVersion(given), node };
  const loaded = await loadConfiguration(flags.config);
  let connecting: Promise<Records> | undefined;
  const records = (): Promise<Records> => {
    connecting ??= recordsFor(loaded);
    return connecting;
  };
  const learning = async (): Promise<Learning> => new Learning(await records(), flags);
  const variants = await variantsOf(given, flags, loaded, records);
  checkFlags(flags, variants, node, loaded);
  const agents = variants.map((one) => agentIn(one, node));
  const cases =
    flags.cases === undefined
      ? await reviewedCases({ records: await records(), learning: await learning() }, of, {
          limit: flags.limit ?? DEFAULT_LIMIT,
          hasTools: agents.some(({ tools }) => tools),
        })
      : casesInFile(flags.cases, loaded.limits.fileBytes).slice(0, flags.limit);
  if (cases.length === 0)
    throw new StepwellError(
      "NOT_FOUND",
      flags.cases
        ? `${flags.cases} has no cases.`
        : `${target} has no reviewed case with a right answer yet. Give some with --cases.`,
    );

  const [{ serveScripts }, { withTeardown }] = await Promise.all([
    import("../../hosting/scripts.ts"),
    import("../../hosting/teardown.ts"),
  ]);
  await withTeardown(async (teardown) => {
    const gateway = new Gateway((await serveScripts(loaded, teardown, remark)).models);
    const { fields, check, judge, rubric, concurrency = DEFAULT_CONCURRENCY } = flags;
    const scoring: Scoring = {
      fields,
      check,
      judge: judge === undefined ? undefined : { model: judge, rubric, chat: (request) => chatWith(gateway, request) },
    };
    checkCases(
      cases,
      scoring,
      agents.every((agent) => agent.check !== undefined),
    );
    const stage = stageIn(loaded, flags.tenant ?? DEFAULT_TENANT);
    const reports = await evaluate({
      ...{ node, variants, cases, scoring, concurrency },
      stageFor: (one) => ({ ...stage, ports: realPorts(gateway, learning, of, one) }),
      onProgress: (done, all) =>
        process.stderr.isTTY && process.stderr.write(done < all ? `${done}/${all}\r` : "\x1b[K"),
    });
    const failures = failuresOf(reports, flags);
    print(flags, { ok: failures.length === 0, ...of, failures, variants: reports }, () =>
      [evalText(reports), ...failures].join("\n\n"),
    );
    if (failures.length > 0) process.exitCode = 1;
  });
}
