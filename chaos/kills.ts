/** When each process is killed. The plan goes by the work done and not by the clock, so it fits any machine. */
import { setTimeout as delay } from "node:timers/promises";
import { type Cluster, VICTIMS, type Victim } from "./cluster.ts";
import { Dice } from "./dice.ts";

export interface Outage {
  victim: Victim;
  from: number;
  /** When it answered again. */
  until?: number;
}

export interface KillPlan {
  seed: number;
  /** Each process is killed once in each round. */
  rounds: number;
  longestDownMs: number;
}

/** The last kill leaves enough work for it to matter. */
const SPAN = { first: 0.05, last: 0.85 };
const LOOK_MS = 50;

/** Adds to `outages` as it goes. `progress` gives the share of the work that is done. Outages may overlap. */
export async function killInTurn(
  cluster: Cluster,
  { seed, rounds, longestDownMs }: KillPlan,
  progress: () => number,
  outages: Outage[],
  signal: AbortSignal,
): Promise<void> {
  const width = (SPAN.last - SPAN.first) / rounds;
  await Promise.all(
    VICTIMS.map(async (victim) => {
      const dice = new Dice(seed, "kills", victim);
      for (let round = 0; round < rounds; round++) {
        const at = SPAN.first + width * dice.between(round, round + 1);
        while (progress() < at && !signal.aborted) await delay(LOOK_MS);
        if (signal.aborted) return;
        const outage: Outage = { victim, from: Date.now() };
        outages.push(outage);
        await cluster.kill(victim);
        await delay(dice.between(0, longestDownMs));
        await cluster.revive(victim);
        outage.until = Date.now();
      }
    }),
  );
}
