/** What the Temporal Web UI shows under "Current details": where the instance stands, and what would move it. */

import type { Task } from "../contract/instance.ts";
import { isObject, type Json, type JsonObject } from "../contract/json.ts";
import { LISTING_CHARS } from "../contract/listing.ts";
import { asText, excerpt, listed } from "../contract/text.ts";
import { ownerOfTask } from "../contract/tree.ts";
import { labelOf } from "../engine/core/branches.ts";
import type { State } from "../engine/core/state.ts";
import type { Instance } from "../engine/core/step-context.ts";
import { openVisits, taskTotal } from "../engine/core/waiting.ts";
import { offeredTasks, progressByNode, statusName } from "../engine/queries.ts";
import { backTargets } from "../engine/send-back/targets.ts";
import { childrenOf } from "../engine/tree/children.ts";

const TASKS_SHOWN = 4;
const VISITS_SHOWN = 10;

/** Text from users and models goes in a code span, where Markdown means nothing. */
function code(text: string, length: number = 80): string {
  return `\`${excerpt(text.replace(/\s+/g, " ").replaceAll("`", "'").toWellFormed(), length)}\``;
}

function signal(name: string, argument: JsonObject): string {
  const json = JSON.stringify(argument, null, 2).replaceAll("`", "\\u0060");
  return `Signal **${name}** (More Actions, Send a Signal) with\n\n\`\`\`json\n${json}\n\`\`\``;
}

export function currentDetails(instance: Instance, syncError: string | undefined): string {
  const { state } = instance;
  const { name, version } = state.process;
  const tasks = offeredTasks(state);
  const visits = openVisits(state);
  const places = visits
    .slice(0, VISITS_SHOWN)
    .map(({ node, id, branch }) => `${code(node)} (visit ${id}${branch ? `, branch ${code(labelOf(branch))}` : ""})`);
  const blocks = [
    `**${statusName(state)}**: ${code(`${name}@${version ?? "?"}`)}${places.length > 0 ? ` at ${places.join(", ")}` : ""}`,
  ];
  const { key, title } = state.listing ?? {};
  if (title !== undefined) blocks.push(`Title: ${code(title, LISTING_CHARS)}`);
  if (key !== undefined) blocks.push(`Key: ${code(key, LISTING_CHARS)}`);
  const parent = state.ancestry?.ancestors.at(-1);
  if (parent) blocks.push(`Called by ${code(parent.id)}.`);
  for (const [node, { pending, running, completed, blocked }] of Object.entries(progressByNode(state)))
    blocks.push(
      `Items of ${code(node)}: ${completed} completed, ${running} running, ${blocked} blocked, ${pending} pending.`,
    );
  const children = childrenOf(state).map(({ id }) => code(id));
  if (children.length > 0) blocks.push(`Children: ${listed(children, 6)}.`);
  if (state.status.queued && !state.status.ending)
    blocks.push("It starts once its tenant and its starter have room for another instance.");
  if (syncError) blocks.push(`**Records cannot be stored**, so no new task is offered: ${code(syncError, 300)}`);
  if (state.status.ending?.status === "failed")
    blocks.push(`${code(state.status.ending.error.code)}: ${code(state.status.ending.error.message, 400)}`);
  if (state.status.pausedByParent && !state.status.ending)
    blocks.push("It is paused with its caller, and goes on when that does.");
  else if (state.status.paused && !state.status.ending)
    blocks.push("No new step starts until an admin resumes it.", signal("resume", { actor: "<admin id>" }));
  blocks.push(...tasks.slice(0, TASKS_SHOWN).flatMap((task) => taskBlocks(instance, task)));
  if (tasks.length > TASKS_SHOWN)
    blocks.push(`${taskTotal(state) - TASKS_SHOWN} more tasks are open: see the **status** query.`);
  if (tasks.filter(({ kind }) => kind === "incident").length > 1)
    blocks.push("To retry all incidents at once:", signal("retry", { actor: "<admin id>" }));
  blocks.push(...messageBlocks(state));
  return blocks.join("\n\n");
}

function taskBlocks(instance: Instance, { id, kind, node, assignees, decisions, details }: Task): string[] {
  const [only, another] = assignees;
  const actor = only && !another && !only.includes(":") && only !== "anyone" ? only : "<your user id>";
  const facts: [string, Json | undefined][] = [
    ["Title", details.title],
    ["Failure", details.code && `${details.code}: ${details.message}`],
    ["Call", details.tool && `${details.tool} ${asText(details.args ?? null)}`],
    ...Object.entries(isObject(details.show) ? details.show : {})
      .slice(0, 4)
      .map(([path, value]): [string, Json] => [code(path), value]),
    ["To decide on", details.previous],
    ["Conflicts", details.conflicts],
    ["Form for `data`", details.form],
    ["Forms for `data`, by decision", details.forms],
  ];
  const isOwn = (ownerOfTask(id) ?? instance.state.identity.id) === instance.state.identity.id;
  const targets = kind === "human" && isOwn ? backTargets(instance, undefined).map((target) => code(target.node)) : [];
  return [
    `### ${kind === "incident" ? "Incident" : "Task"}${node ? ` at ${code(node)}` : ""} waits for ${listed(
      assignees.map((one) => code(one)),
      6,
    )}`,
    [
      ...facts.flatMap(([label, value]) => (value === undefined ? [] : `- ${label}: ${code(asText(value), 240)}`)),
      `- Decisions: ${listed(decisions.map((one) => code(one)))}`,
      ...(targets.length > 0
        ? [
            `- Or signal **routeBack** with \`to\`, \`task\`, \`actor\` and \`comment\`. Targets: ${listed(targets.reverse(), 6)}`,
          ]
        : []),
    ].join("\n"),
    signal("decide", { task: id, decision: decisions[0] ?? "", actor }),
  ];
}

function messageBlocks(state: State): string[] {
  const names = new Set(openVisits(state).flatMap(({ awaitedMessage }) => awaitedMessage ?? []));
  return [...names]
    .slice(0, TASKS_SHOWN)
    .flatMap((name) => [
      `### Waits for the message ${code(name)}`,
      signal("message", { name, data: {}, actor: "<your user id>" }),
    ]);
}
