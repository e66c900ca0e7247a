import type { ToolPolicy } from "../../../activities/logic/tools/policy.ts";
import { resolve } from "../../../workflows/context/values.ts";
import { toolEntriesOf } from "../../../workflows/definition/common/tools-and-checks.ts";
import { toolHoldersOf } from "../../../workflows/definition/lookup.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { openVisits } from "../../../workflows/engine/core/waiting.ts";
import { PATTERNS } from "../../../workflows/patterns/patterns.ts";
import type { Place, SimulatedTool } from "../simulator/fakes.ts";
import { type SimulateOptions, simulate } from "../simulator/simulate.ts";
import type { Simulation } from "../simulator/simulation.ts";
import { type Played, play, type Subject } from "./play.ts";
import type { Scenario } from "./schema.ts";
import { resultKey, scriptOf } from "./script.ts";

/** A process that only ever sleeps would otherwise be fast-forwarded for ever. */
const MOST_TIMERS_IN_A_ROW = 10_000;

/** What a scenario takes from the configuration. Of a tool it takes only the policy: no real tool runs. */
export interface Surroundings
  extends Pick<SimulateOptions, "people" | "directory" | "calendars" | "limits" | "models" | "packs"> {
  tools?: readonly ToolPolicy[];
  /** The processes that it may call. */
  definitions?: readonly Definition[];
}

/** Plays a scenario on the pure core. `virtualMs` is how much time passed in it. */
export async function playSimulated(
  definition: Definition,
  scenario: Scenario,
  surroundings: Surroundings = {},
): Promise<Played & { virtualMs: number }> {
  const result = scriptOf(scenario.results, "TOOL_FAILED");
  const answer = scriptOf(scenario.answers, "MODEL_FAILED");
  const { definitions = [] } = surroundings;
  const all = [definition, ...definitions, ...Object.values(PATTERNS)];
  const definitionAt = ({ process }: Place): Definition => all.find(({ name }) => name === process) ?? definition;
  const tools = standInTools(all, surroundings, Object.keys(scenario.results ?? {}), (name, place) =>
    result(resultKey(definitionAt(place), place.node, name), place.process),
  );
  const { input, actor, startAt, knowledge, reviewed, libraries, unattended } = scenario;
  const simulation = await simulate(definition, {
    ...surroundings,
    tools,
    input,
    actor,
    startAt,
    knowledge,
    learning: { reviewed, libraries },
    unattended,
    processes: definitions.filter(({ name }) => name !== definition.name),
    model: ({ node, process }) => answer(node, process),
  });
  const outcome = await play(definition, scenario, subjectOf(simulation));
  return { ...outcome, virtualMs: simulation.now - Date.parse(simulation.state.startedAt) };
}

/** A tool for each that is configured, that the definitions name or that `more` lists. None does anything but `run`. */
export function standInTools(
  definitions: readonly Definition[],
  { tools: configured = [], packs = {} }: Pick<Surroundings, "tools" | "packs">,
  more: string[],
  run: (tool: string, place: Place) => unknown,
): SimulatedTool[] {
  const named = definitions
    .flatMap(({ nodes }) => Object.values(nodes))
    .flatMap((node) =>
      node.type === "tool"
        ? node.tool
        : toolHoldersOf(node)
            .flatMap(toolEntriesOf)
            .map(({ name }) => name),
    )
    .filter((name) => name !== "recall" && !definitions.some((one) => one.name === name));
  // A tool that the configuration cannot describe, such as one of an MCP server, gets the default policy.
  const others = [...new Set([...named, ...Object.values(packs).flat(), ...more])].filter(
    (name) => !configured.some((tool) => tool.name === name),
  );
  return [...configured, ...others.map((name) => ({ name }))].map((policy: ToolPolicy): SimulatedTool => {
    const { compensate, ...rest } = policy;
    const undoing = compensate === "none" ? "none" : (): void => undefined;
    return {
      ...rest,
      run: (_args, place) => run(policy.name, place),
      ...(compensate !== undefined && { compensate: undoing }),
    };
  });
}

function subjectOf(simulation: Simulation): Subject {
  return {
    /** Time runs on by itself only while nothing else could move the instance. */
    async atRest() {
      for (let fired = 0; fired < MOST_TIMERS_IN_A_ROW; fired++) {
        const states = [simulation, ...simulation.descendants].map(({ state }) => state);
        const timer = simulation.nextTimer();
        if (
          !timer ||
          states.some(
            (state) =>
              state.status.paused ||
              state.tasks.open.length > 0 ||
              openVisits(state).some(({ awaitedMessage }) => awaitedMessage),
          )
        )
          break;
        await simulation.wait(Math.max(0, timer.request.at - simulation.now));
      }
      return simulation.status();
    },
    send: (name, body) => simulation.send(name, body),
    wait: (duration) => simulation.wait(duration),
    cancel: () => simulation.cancel(),
    events: async () => simulation.events,
    vars: async () => simulation.context().PROCESS.vars,
    whole: (value) => resolve(value, simulation.records),
  };
}
