import { describe, expect, onTestFinished, test } from "vitest";
import { Calls, decide, eventually, expectNoGap, ofType, useEngine } from "../setup/engine.ts";
import { startProxy } from "../setup/proxy.ts";
import { freshBucket, freshDatabaseUrl, hasRealStores } from "../setup/services.ts";

const STEPS = 30;
const UNSYNCED_EVENTS = 24;
const calls = new Calls();
const proxies = {};

const note = (text, next) => ({ type: "tool", tool: "echo", args: { text }, set: { last: text }, next });
const processes = [
  {
    name: "paying",
    nodes: {
      cut: { type: "tool", tool: "step", args: { n: 1, cut: "DATABASE_URL" }, next: "pay" },
      pay: { type: "tool", tool: "pay", next: "done" },
      done: { type: "end" },
    },
  },
  {
    name: "count",
    vars: { n: { initial: 0 } },
    nodes: {
      step: {
        type: "tool",
        tool: "step",
        args: { n: "{{ vars.n }}", cut: "{{ input.cut }}" },
        set: { n: "{{ vars.n + 1 }}" },
        next: [{ when: `vars.n < ${STEPS}`, to: "step" }, { to: "done" }],
      },
      done: { type: "end", result: "{{ vars.n }}" },
    },
  },
  {
    name: "large",
    nodes: {
      make: { type: "tool", tool: "large", next: "done" },
      done: { type: "end", result: "{{ size(nodes.make) }}" },
    },
  },
  {
    name: "filing",
    nodes: {
      file: { type: "tool", tool: "file", args: "{{ input }}", onError: "fail", next: "done" },
      done: { type: "end", result: "{{ nodes.file }}" },
    },
  },
  {
    name: "chain",
    vars: { last: { initial: "" } },
    nodes: {
      one: note("one", "check"),
      check: { type: "human", assignees: ["ann"], decisions: { approve: "two" } },
      two: note("two", "review"),
      review: { type: "human", assignees: ["ann"], decisions: { approve: "done", revise: { back: "check" } } },
      done: { type: "end" },
    },
  },
];

const tools = [
  {
    name: "file",
    async run({ cut }, { files }) {
      const during = (use) => {
        proxies[cut].cut();
        setTimeout(proxies[cut].mend, 400);
        return use();
      };
      await during(() => files.write("a.txt", "kept"));
      return Buffer.from(await during(() => files.read("a.txt"))).toString();
    },
  },
  { name: "echo", risk: "read", run: ({ text }) => text },
  {
    name: "step",
    risk: "read",
    run({ n, cut }, { instanceId }) {
      if (n === 1) proxies[cut].cut();
      calls.add(instanceId, n);
    },
  },
  { name: "pay", run: (_args, { instanceId }) => calls.add(instanceId, "paid") },
  {
    name: "large",
    run(_args, { instanceId }) {
      proxies.S3_ENDPOINT.cut();
      calls.add(instanceId, "made");
      return "x".repeat(50_000);
    },
  },
];

describe.skipIf(!hasRealStores)("on PostgreSQL and MinIO", () => {
  const engine = useEngine(async () => {
    const s3 = freshBucket();
    proxies.DATABASE_URL = await startProxy(await freshDatabaseUrl());
    proxies.S3_ENDPOINT = await startProxy(s3.endpoint);
    return {
      processes,
      tools,
      limits: { unsyncedEvents: UNSYNCED_EVENTS },
      database: { url: proxies.DATABASE_URL.url },
      s3: { ...s3, endpoint: proxies.S3_ENDPOINT.url },
    };
  });

  test.each(["DATABASE_URL", "S3_ENDPOINT"])(
    "while %s is down, work goes on up to the bound, waits, and loses nothing",
    async (setting) => {
      onTestFinished(proxies[setting].mend);
      const instance = await engine.start("count", { cut: setting });
      const { sync } = await instance.waitFor(({ sync, active }) => sync && active.length === 0);
      expect(sync.error).toContain(setting);
      expect(sync.waitingEvents).toSatisfy((events) => events >= UNSYNCED_EVENTS && events < UNSYNCED_EVENTS + 5);
      expect(calls.of(instance).length).toSatisfy((steps) => steps > 2 && steps < STEPS);
      proxies[setting].mend();

      expect((await instance.result()).result).toBe(STEPS);
      expect(await instance.status()).not.toHaveProperty("sync");
      expect(calls.of(instance)).toEqual(Array.from({ length: STEPS }, (_, n) => n));
      const events = await engine.events(instance);
      expectNoGap(events);
      expect(ofType(events, "node.completed")).toHaveLength(STEPS + 1);
      expect(await engine.row(instance)).toMatchObject({ status: "completed", epoch: 0 });
    },
  );

  test("a write waits until the database can note it, and is then made once", async () => {
    onTestFinished(proxies.DATABASE_URL.mend);
    const instance = await engine.start("paying");
    await instance.waitFor(({ sync, active }) => sync && active[0]?.node === "pay");
    expect(calls.of(instance)).toEqual([1]);
    proxies.DATABASE_URL.mend();
    expect((await instance.result()).status).toBe("completed");
    expect(calls.of(instance)).toEqual([1, "paid"]);
  });

  test("a large result waits out an outage, and its tool does not run again", async () => {
    onTestFinished(proxies.S3_ENDPOINT.mend);
    const instance = await engine.start("large");
    await eventually(() => calls.of(instance)).toEqual(["made"]);
    const pending = async () => (await engine.workflow(instance).describe()).raw.pendingActivities;
    await eventually(async () => (await pending()).some(({ lastHeartbeatTime }) => lastHeartbeatTime)).toBe(true);
    proxies.S3_ENDPOINT.mend();
    expect((await instance.result()).result).toBe(50_000);
    expect(calls.of(instance)).toEqual(["made"]);
  });

  test.each(["DATABASE_URL", "S3_ENDPOINT"])("a tool's working files wait while %s is down", async (cut) => {
    expect((await (await engine.start("filing", { cut })).result()).result).toBe("kept");
  });

  test("a stream of events says when the database fails, and a follower picks up where it broke", async () => {
    onTestFinished(proxies.DATABASE_URL.mend);
    const instance = await engine.start("chain");
    await instance.nextTask();
    const follower = engine.records.events(instance.id, { follow: true });
    const followed = [(await follower.next()).value];
    const stream = await fetch(`${engine.records.url}/api/instances/${instance.id}/events`);
    proxies.DATABASE_URL.cut();
    expect(await stream.text()).toMatch(/^event: error\ndata: .*DATABASE_URL/m);
    await expect(engine.records.instances()).rejects.toMatchObject({ code: "UNAVAILABLE" });
    proxies.DATABASE_URL.mend();

    await instance.cancel();
    for await (const event of follower) followed.push(event);
    expect(followed).toEqual(await engine.events(instance));
  });

  describe.concurrent("a send-back", () => {
    async function sendBackAfter(harm) {
      const instance = await engine.start("chain");
      await instance.nextTask("check");
      const before = await instance.context();
      await decide(instance, "check", "approve");
      await instance.nextTask("review");
      const { uid } = await engine.row(instance);
      await harm(await engine.stores.objects.list(`default/${uid}/`), uid);
      await decide(instance, "review", "revise");
      await instance.nextTask("check");
      const [restored] = ofType(await engine.events(instance), "context.restored");
      return { instance, before, after: await instance.context(), level: restored.data.level };
    }
    const remove = (keys) => Promise.all(keys.map((key) => engine.stores.objects.remove(key)));
    const damage = (keys) => Promise.all(keys.map((key) => engine.stores.objects.put(key, Buffer.from("rot"))));

    test.each([
      ["intact", 1, () => {}],
      ["deleted", 2, remove],
      ["damaged", 2, damage],
    ])("with the snapshots %s restores the same context at level %i", async (_name, expected, harm) => {
      const { instance, before, after, level } = await sendBackAfter(harm);
      expect(level).toBe(expected);
      const { _feedback, _retryCount, _degradationLevel, ...WORKING } = after.WORKING;
      expect({ ...after, WORKING }).toEqual(before);
      expect((await instance.status()).warnings).toEqual([]);
    });

    test("with the events gone too goes on at level 3, with a warning", async () => {
      const { instance, level } = await sendBackAfter(async (keys, uid) => {
        await remove(keys);
        await engine.sql("delete from events where uid = $1", uid);
      });
      expect(level).toBe(3);
      await decide(instance, "check", "approve");
      await decide(instance, "review", "approve");
      expect(await instance.result()).toMatchObject({
        status: "completed_with_warnings",
        warnings: [{ code: "CONTEXT_DEGRADED" }],
      });
    });
  });
});
