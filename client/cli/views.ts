/** Instances, tasks and events as text for a terminal. */
import { stringify } from "yaml";
import type { Failure } from "../../workflows/contract/errors.ts";
import type { InstanceEvent } from "../../workflows/contract/events.ts";
import type { Layers, Status, Task } from "../../workflows/contract/instance.ts";
import { isObject } from "../../workflows/contract/json.ts";
import type { ModelCallRow } from "../../workflows/contract/records.ts";
import { counted } from "../../workflows/contract/text.ts";
import type { Charges } from "../../workflows/contract/tree.ts";
import { costText } from "./charges.ts";
import { brief } from "./common/output.ts";

function errorText({ code, message }: Failure): string {
  return `${code}: ${brief(message)}`;
}

function indented(value: unknown): string {
  return stringify(value, { aliasDuplicateObjects: false, lineWidth: 110 }).trimEnd().replace(/^/gm, "    ");
}

export function layersText(layers: Layers): string {
  const history = layers.HISTORY.map((entry) => `    ${JSON.stringify(entry)}`).join("\n");
  return Object.entries(layers)
    .map(([name, layer]) => `  ${name}\n${name === "HISTORY" && history ? history : indented(layer)}`)
    .join("\n");
}

export function taskText({ id, kind, node, assignees, decisions, details }: Task): string {
  const head = `${kind === "human" ? "Task" : `Task (${kind})`} ${id}${node ? ` at ${node}` : ""}, for ${assignees.join(", ")}: ${decisions.join(" | ")}`;
  return Object.keys(details).length > 0 ? `${head}\n${indented(details)}` : head;
}

export function statusText(id: string, status: Status, charges: Charges | undefined): string {
  const { active, backTargets, error, sync } = status;
  return [
    `${id}: ${status.status} (${status.process}${status.version === null ? "" : `@${status.version}`})`,
    status.title && `Title: ${status.title}`,
    status.key && `Key: ${status.key}`,
    status.index && `Index: ${JSON.stringify(status.index)}`,
    error && `${error.code}: ${error.message}`,
    sync && `${counted(sync.waitingEvents, "event")} not yet stored: ${sync.error}`,
    active.length > 0 && `At: ${active.map(({ node, visit, branch }) => `${node}#${visit} (${branch})`).join(", ")}`,
    ...status.tasks.map(taskText),
    backTargets.length > 0 && `Can go back to: ${backTargets.map(({ node }) => node).join(", ")}`,
    ...status.warnings.map(({ code, message }) => `Warning ${code}: ${message}`),
    costText(charges, status.usage),
  ]
    .filter(Boolean)
    .join("\n");
}

export function eventText({ seq, time, type, node, visit, actor, data }: InstanceEvent): string {
  const place = node === undefined ? "" : `${node}${visit === undefined ? "" : `#${visit}`} `;
  const rest = Object.keys(data).length > 0 ? brief(data) : "";
  return `${String(seq).padStart(4)}  ${time.slice(11, 23)}  ${type.padEnd(20)} ${place}${actor ? `by ${actor} ` : ""}${rest}`.trimEnd();
}

/** One line for each event that somebody following along would want to see. */
export function progressText({ type, node = "", actor, data }: InstanceEvent): string | undefined {
  const line = (mark: string, text: string): string => `${mark} ${node.padEnd(10)} ${text}`.trimEnd();
  switch (type) {
    case "node.started":
      return data.type === "agent" ? line("·", "asking the model") : undefined;
    case "node.completed": {
      if (isObject(data.output) && data.output.decision && data.output.by)
        return line("✓", `${data.output.by} decided ${data.output.decision}`);
      return line("✓", data.branches ? `runs ${data.branches.join(", ")} side by side` : brief(data.output));
    }
    case "node.reused":
      return line("=", "its input is unchanged, so its earlier answer is reused");
    case "node.kept":
      return line(
        "=",
        data.items
          ? `${data.items} of its items are unchanged, and stand`
          : "nothing that it was made from has changed, so it stands",
      );
    case "handler.fired":
      return line("!", actor ? `${actor} sends "${data.name}"` : `"${data.name}" is due`);
    case "table.decided":
      return line(
        "·",
        `${data.rules.length > 0 ? `rule ${data.rules.join(", ")}` : "no rule"} holds for ${brief(data.inputs)}`,
      );
    case "review.assessed":
      return data.outcome === "unattended"
        ? line("·", `needs nobody: its score is ${data.score?.toFixed(3)}`)
        : undefined;
    case "tool.leftStanding":
      return line("!", `a call of ${data.tool} is left standing`);
    case "tool.kept":
      return line("=", `the earlier call of ${data.tool} is kept`);
    case "message.unmatched":
      return line("·", `passes over the message "${data.name}": ${data.reason}`);
    case "node.failed":
      return line("✗", errorText(data.error));
    case "task.opened":
      return line("?", `waits for ${data.assignees.join(", ")}`);
    case "routed.back":
      return line(
        "↩",
        `${actor ? `${actor} sends` : "sends"} the work back to ${data.to}${data.comment ? `: ${brief(data.comment)}` : ""}`,
      );
    case "tool.completed":
      return data.call ? line("·", `${data.tool} ${brief(data.args)}`) : undefined;
    case "tool.failed":
      return line("✗", `${data.tool}: ${errorText(data.error)}`);
    case "tool.compensated":
      return line("↩", `${data.tool} is compensated`);
    default:
      return undefined;
  }
}

export function modelCallText(call: ModelCallRow, at: number): string {
  const { node, visit, model, state, ms, request, report, answer, error } = call;
  const { messages, ...settings } = request ?? {};
  const sent = (Array.isArray(messages) ? messages : [])
    .filter(isObject)
    .flatMap(({ role, content, ...rest }) => [`--- ${role}`, content, Object.keys(rest).length > 0 && indented(rest)]);
  const { text, ...about } = answer ?? {};
  return [
    `=== call ${at + 1} of ${node}#${visit}: model "${model}", ${state}${ms === undefined ? "" : `, ${ms} ms`}, ${call.inputTokens} tokens in, ${call.outputTokens} out, cost ${call.cost}`,
    ...sent,
    Object.keys(settings).length > 0 && `--- sent with\n${indented(settings)}`,
    answer && `--- answer\n${text}\n${indented(about)}`,
    error && `--- error\n${error}`,
    report && `--- report\n${indented(report)}`,
  ]
    .filter(Boolean)
    .join("\n");
}
