/** What an instance asks of Temporal: few heartbeats and changes of search attributes, and room for many commands. */
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { Context } from "@temporalio/activity";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Stepwell } from "../../client/sdk/index.ts";
import { Calls, decide, eventually, ofType, useEngine } from "../setup/engine.ts";

const calls = new Calls();
const done = { type: "end" };
const asking = (approve) => ({ type: "human", assignees: ["ann"], decisions: { approve } });

async function hang(_args, { instanceId, signal }) {
  calls.add(instanceId, Context.current());
  await once(signal, "abort");
  calls.add(instanceId, "aborted");
}

const engine = useEngine({
  processes: [
    { name: "hanging", nodes: { work: { type: "tool", tool: "hang", next: "done" }, done } },
    {
      name: "slow",
      nodes: {
        one: { type: "tool", tool: "slow", next: "two" },
        two: { type: "tool", tool: "slow", next: "ask" },
        ask: asking("done"),
        done,
      },
    },
    { name: "mailbox", nodes: { ask: asking("read"), read: { type: "wait", message: "note", next: "done" }, done } },
  ],
  tools: [
    { name: "hang", risk: "read", run: hang },
    { name: "slow", risk: "read", run: () => delay(1000, "done") },
  ],
  // So that the instance continues as new among the commands.
  limits: { eventsPerRun: 300 },
});

describe("a long call", () => {
  /** Gives the call's own context, and the worker's questions about its workflow. */
  async function hanging() {
    const instance = await engine.start("hanging");
    await eventually(() => calls.of(instance)).toHaveLength(1);
    const looks = vi.spyOn(engine.stepwell.temporal.workflowService, "describeWorkflowExecution");
    onTestFinished(() => looks.mockRestore());
    const [call] = calls.of(instance);
    return { instance, call, looks, beats: vi.spyOn(call, "heartbeat") };
  }

  test("sends a heartbeat for each third of its timeout and no more, and still hears a cancel", async () => {
    const { instance, call, looks, beats } = await hanging();
    const began = Date.now();
    await eventually(() => looks.mock.calls.length).toBeGreaterThanOrEqual(3);
    expect(call.info.heartbeatTimeoutMs).toBe(45_000);
    expect(beats.mock.calls.length).toBeLessThanOrEqual(Math.round((Date.now() - began) / 15_000));

    await instance.cancel();
    await eventually(async () => (await instance.status()).status).toBe("cancelled");
    const asked = looks.mock.calls.length;
    await eventually(() => calls.of(instance).at(-1)).toBe("aborted");
    // Were it left to the regular heartbeat, the worker would have looked several times more.
    expect(looks.mock.calls.length - asked).toBeLessThanOrEqual(2);
  });

  test("falls back on heartbeats where the worker may not ask about the workflow, and hears a termination", async () => {
    const { instance, looks, beats } = await hanging();
    looks.mockRejectedValue(new Error("Permission denied."));
    await eventually(() => looks.mock.calls.length).toBeGreaterThanOrEqual(3);
    expect(beats.mock.calls.length).toBeGreaterThanOrEqual(2);
    looks.mockRestore();
    await engine.workflow(instance).terminate();
    await eventually(() => calls.of(instance).at(-1)).toBe("aborted");
  });
});

test("the search attributes change when the instance waits, and not with each call", async () => {
  const instance = await engine.start("slow");
  await decide(instance, "ask", "approve");
  await instance.result();
  const { events } = await engine.workflow(instance).fetchHistory();
  const changes = events
    .flatMap((event) => event.upsertWorkflowSearchAttributesEventAttributes?.searchAttributes.indexedFields ?? [])
    .filter((fields) => fields.StepwellStatus)
    .map((fields) =>
      `${Buffer.from(fields.StepwellStatus.data)} ${Buffer.from(fields.StepwellNode.data ?? "")}`.trim(),
    );
  expect(changes.slice(0, 2)).toEqual([expect.stringMatching(/^"running"( null| \[\])?$/), '"interrupted" ["ask"]']);
  expect(changes.at(-1)).toMatch(/^"completed"/);
});

describe("100 commands at once are all accepted, each once", () => {
  async function flood(clients) {
    const instance = await engine.start("mailbox");
    await instance.nextTask();
    const send = (_, at) =>
      clients[at % clients.length].instance(instance.id).message({ name: "note", actor: "ann", data: at });
    expect(await Promise.all(Array.from({ length: 100 }, send))).toEqual(Array(100).fill({ ok: true }));
    await eventually(async () => ofType(await engine.events(instance), "command.accepted")).toHaveLength(100);
  }

  test("from one client, which never sends more than Temporal takes", async () => {
    const { workflowService } = engine.stepwell.temporal;
    const update = workflowService.updateWorkflowExecution.bind(workflowService);
    let [inFlight, most] = [0, 0];
    const spy = vi.spyOn(workflowService, "updateWorkflowExecution").mockImplementation((request) => {
      most = Math.max(most, ++inFlight);
      return update(request).finally(() => inFlight--);
    });
    onTestFinished(() => spy.mockRestore());
    await flood([engine.stepwell]);
    expect(most).toBe(8);
  });

  test("from three clients, which together send more", async () => {
    const { address, namespace } = engine.configuration.temporal;
    const clients = await Promise.all(Array.from({ length: 3 }, () => Stepwell.connect({ address, namespace })));
    onTestFinished(() => Promise.all(clients.map((client) => client.close())));
    await flood(clients);
  });
});
