/** Runs a recording through a definition on the pure core. No model, tool or person is asked. */

import { resolve } from "../../../workflows/context/values.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { type InstanceEvent, ofType } from "../../../workflows/contract/events.ts";
import { isClosed } from "../../../workflows/contract/instance.ts";
import { type Json, own } from "../../../workflows/contract/json.ts";
import type { Directory } from "../../../workflows/contract/people.ts";
import { withoutVersion } from "../../../workflows/contract/process-name.ts";
import { namesCalledBy } from "../../../workflows/definition/access.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { openVisits } from "../../../workflows/engine/core/waiting.ts";
import type { Fakes } from "../simulator/fakes.ts";
import { MemoryLearning } from "../simulator/memory-learning.ts";
import { recordedKnowledge } from "../simulator/recorded-knowledge.ts";
import { catalogueOf, openOn } from "../simulator/simulate.ts";
import type { Simulation } from "../simulator/simulation.ts";
import { type Called, recordedNodes } from "./recorded-nodes.ts";
import type { Act, Recording } from "./recording.ts";

/** These only choose or gather, so a new one changes nothing by being there. */
const ROUTING_TYPES = ["choice", "table", "split", "join"];
const MOST_TIMERS = 1000;

/** The way that an instance went. */
export interface Course {
  /** The nodes entered, without those that only route. */
  path: string[];
  /** How it ended, or `open`. */
  status: string;
  error: string | null;
  result: Json;
  calls: Called[];
  /** Who was asked, at each task. */
  asked: { node: string; assignees: string[] }[];
  /** What stands in its way: a command that was refused, an incident, or a node with no recorded answer. */
  obstacles: string[];
}

/** What the events alone tell, which the real instance has too. */
export function courseIn(events: readonly InstanceEvent[]): Omit<Course, "calls" | "obstacles"> {
  const ending = events.findLast(
    ofType("instance.completed", "instance.failed", "instance.cancelled", "instance.terminated"),
  );
  return {
    path: events
      .filter(ofType("node.started"))
      .flatMap(({ node = "", data }) => (ROUTING_TYPES.includes(data.type) ? [] : node)),
    status: ending?.type.replace("instance.", "") ?? "open",
    error: ending?.type === "instance.failed" ? ending.data.error.code : null,
    result: ending?.type === "instance.completed" ? ending.data.result : null,
    asked: events
      .filter(ofType("task.opened"))
      .flatMap(({ node = "", data: { kind, assignees } }) => (kind === "human" ? { node, assignees } : [])),
  };
}

export async function replay(stage: Fakes, definition: Definition, recording: Recording): Promise<Course> {
  const { id, input, startedBy: actor, startedAt: startAt } = recording;
  const nodes = recordedNodes(recording);
  const unattended = new Map([...recording.unattended].map(([node, all]) => [node, [...all]]));
  // Who may start it is no part of its way.
  const { access, ...rest } = definition;
  const children = namesCalledBy(definition).flatMap((name): Definition[] =>
    name === definition.name ? [] : [{ name, nodes: { done: { type: "end" } } }],
  );
  const catalogue = catalogueOf([rest, ...children], () => true);
  const fakes: Fakes = {
    ...stage,
    catalogue: { ...catalogue, find: (process) => catalogue.find(withoutVersion(process)) },
    knowledge: recordedKnowledge(recording.knowledge),
    learning: new MemoryLearning(),
    directory: withRecordedRoles(stage.directory, recording.roles),
    model() {
      throw Object.assign(new StepwellError("MODEL_FAILED", "A backtest asks no model."), { nonRetryable: true });
    },
    goesUnattended: ({ node }, { isAllowed }) => unattended.get(node)?.shift() === true && isAllowed,
  };
  const run = await openOn(fakes, rest, { id, input, actor, startAt, behaviours: nodes.behaviours });
  await run.settle();
  const refused = await playActs(run, recording);
  const whole = async <T>(value: T): Promise<T> => (await resolve(value as Json, run.records)) as T;
  const incidents = run.status().tasks.filter(({ kind }) => kind === "incident");
  return {
    ...(await whole(courseIn(run.events))),
    calls: await whole(nodes.calls),
    obstacles: [
      ...refused,
      ...incidents.map(({ node, details }) => `an incident at ${node}: ${details.message}`),
      ...[...nodes.unrecorded].map((node) => `nothing is recorded for ${node}, so the replay stops there`),
    ],
  };
}

/** Each act comes at its real time, or as soon after as its task is open. Gives the refusals. */
async function playActs(run: Simulation, { acts, until, isOpen }: Recording): Promise<string[]> {
  const refused: string[] = [];
  const due: Act[] = [];
  // A decision is taken back after its task has closed.
  const taskFor = ({ name, node = "" }: Act): string | undefined =>
    run.state.tasks.open.find((task) => task.node === node && task.kind !== "incident")?.id ??
    (name === "retract" ? own(run.state.tasks.lastDecisions, node)?.task : undefined);
  async function sendDue(): Promise<void> {
    for (;;) {
      const act = due.find((one) => one.node === undefined || taskFor(one));
      if (!act || isClosed(run.status().status)) return;
      due.splice(due.indexOf(act), 1);
      const { name, body, node } = act;
      const answer =
        name === "cancel" ? await run.cancel() : await run.send(name, { ...body, ...(node && { task: taskFor(act) }) });
      if (answer && !answer.ok)
        refused.push(`${name} by ${body.actor}${node ? ` at ${node}` : ""} is refused: ${answer.code}`);
    }
  }
  for (const act of acts) {
    await run.wait(Math.max(0, act.at - run.now));
    due.push(act);
    await sendDue();
  }
  await run.wait(Math.max(0, until - run.now));
  // A longer pause only delays the rest. Past the end of the record, nobody knows what people would have done.
  for (let fired = 0; fired < MOST_TIMERS; fired++) {
    await sendDue();
    const timer = run.nextTimer();
    const awaitsPeople =
      run.state.tasks.open.length > 0 || openVisits(run.state).some(({ awaitedMessage }) => awaitedMessage);
    if (!timer || isOpen || awaitsPeople) break;
    await run.wait(Math.max(0, timer.request.at - run.now));
  }
  return refused;
}

/** Roles that came with a token are in no configuration. */
function withRecordedRoles(directory: Directory, roles: Map<string, string[]>): Directory {
  return {
    async get(id) {
      const profile = await directory.get(id);
      return roles.has(id) ? { ...profile, roles: [...(profile?.roles ?? []), ...(roles.get(id) ?? [])] } : profile;
    },
    async members(role) {
      const recorded = [...roles].flatMap(([id, own]) => (own.includes(role) ? id : []));
      const known = [...new Set([...((await directory.members?.(role)) ?? []), ...recorded])];
      return known.length > 0 ? known : [`somebody in ${role}`];
    },
    isPartial: (role) => directory.isPartial?.(role) === true,
    knows: () => true,
  };
}
