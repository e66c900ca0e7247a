/** The configuration of a chaos run's workers. Its services and the log of the world come from the environment. */
import { setTimeout as delay } from "node:timers/promises";
import type { Config } from "../client/index.ts";
import { MODEL, PEOPLE, REQUESTER } from "./orders.ts";
import { SECRET } from "./receiver.ts";
import { logDeed, toolsFor } from "./world.ts";

/** On either side of a deed, so that a kill can fall before it and after it. */
const CALL_MS = 200;

/** Only the workers and the server send anything, and they are told where to. */
const receiver = process.env.CHAOS_RECEIVER;

const config: Config = {
  processes: "processes",
  people: PEOPLE,
  models: { default: { model: MODEL, stream: true, idleTimeout: "3s", price: { input: 1, output: 4 } } },
  // Long orders then continue as new, with children and tasks open.
  limits: { eventsPerRun: 200 },
  // On a busy machine, more at once would all run past their 10 s, and be replayed again and again.
  workers: { workflow: { slots: 6 } },
  triggers: {
    orders: { secret: SECRET, actor: REQUESTER, start: { process: "order" } },
    portal: {
      secret: SECRET,
      actor: "portal",
      message: { process: "order", key: "{{ body.order }}", name: "{{ body.name }}" },
    },
  },
  ...(receiver && {
    webhooks: [{ url: `${receiver}/webhook`, secret: SECRET }],
    notify: { url: receiver, slack: { url: `${receiver}/chat`, on: ["ended"] } },
  }),
  tools: toolsFor(async (deed) => {
    await delay(CALL_MS);
    logDeed(String(process.env.CHAOS_WORLD), deed);
    await delay(CALL_MS);
  }),
};

export default config;
