import { compared, type Row, race } from "./measure.ts";
import { GATEWAYS } from "./processes.ts";
import type { Rig } from "./rig.ts";
import { runsOf } from "./runs.ts";

/** What a row of `choice` nodes adds to an instance that has none, storing their events included. */
export async function gateways(rig: Rig): Promise<Row[]> {
  const run = (count: number): Promise<string> => rig.run(`gateways${count}`, { n: GATEWAYS });
  const warmUp = async (): Promise<void> => {
    for (let round = 0; round < 10; round++) await Promise.all([run(0), run(GATEWAYS)]);
  };
  const { none, all } = await race({ none: () => run(0), all: () => run(GATEWAYS) }, { warmUp });
  const activities = async (count: number): Promise<number> => {
    const runs = await runsOf(rig.stepwell.temporal, await run(count));
    return runs.flatMap(({ events }) => events.filter((event) => event.activityTaskScheduledEventAttributes)).length;
  };
  const what = `time added by ${GATEWAYS} gateways (${Math.round(all)} ms with them, ${Math.round(none)} without)`;
  return [
    compared(what, "ms", all - none, ["the limit", 100], [0, 1]),
    compared(
      `activities of an instance with ${GATEWAYS} gateways`,
      "",
      await activities(GATEWAYS),
      ["with none", await activities(0)],
      [0, 1],
    ),
  ];
}
