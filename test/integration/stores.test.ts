import { describe, expect, test } from "vitest";
import { FileSystem } from "../../activities/files/file-system.ts";
import { Calls, decide, expectNoGap, ofType, pathOf, useEngine } from "../setup/engine.ts";
import { textOf } from "../setup/history.ts";
import { storeKinds } from "../setup/services.ts";

const AWKWARD = "nul \0, halves \ud800 and \udfff, 采购申请 😀";
const calls = new Calls();

const tools = [
  { name: "echo", risk: "read", run: (args) => args },
  {
    name: "book",
    run(args, { instanceId }) {
      calls.add(instanceId, `book ${args.what}`);
      return { ticket: `T-${args.what}` };
    },
    compensate: (args, result, { instanceId }) => calls.add(instanceId, `undo ${args.what} ${result.ticket}`),
  },
  {
    name: "rows",
    risk: "read",
    run: ({ count }) => ({ rows: Array.from({ length: count }, (_, n) => ({ n, text: `row-${n}-of-the-table` })) }),
  },
  {
    name: "files",
    compensate: "none",
    async run({ write = {} }, { files }) {
      const seen = {};
      for (const { name } of await files.list()) seen[name] = Buffer.from(await files.read(name)).toString();
      for (const [name, text] of Object.entries(write)) await files.write(name, text);
      return seen;
    },
  },
];

const review = (decisions, more = {}) => ({ type: "human", assignees: ["role:finance"], decisions, ...more });
const tool = (name, args, next) => ({ type: "tool", tool: name, args, next });
const versioned = (result) => ({
  name: "versioned",
  nodes: { review: review({ approve: "done" }), done: { type: "end", result } },
});

const processes = [
  {
    name: "draft",
    vars: { drafts: { initial: [] } },
    nodes: {
      write: { type: "agent", prompt: "Write.", set: { drafts: "{{ vars.drafts + [output] }}" }, next: "review" },
      review: review(
        { approve: "done", revise: { back: "write" } },
        { form: { type: "object", properties: { grade: { type: "number" } } } },
      ),
      done: { type: "end", result: { drafts: "{{ vars.drafts }}", grade: "{{ nodes.review.data.grade }}" } },
    },
  },
  {
    name: "table",
    nodes: {
      load: tool("rows", { count: "{{ input.count }}" }, "pick"),
      pick: { type: "choice", next: [{ when: "nodes.load.rows.exists(r, r.n == 2)", to: "done" }, { to: "wrong" }] },
      done: {
        type: "end",
        result: { second: "{{ nodes.load.rows[1].n * 2.5 }}", size: "{{ size(nodes.load.rows) }}" },
      },
      wrong: { type: "end", error: "WRONG" },
    },
  },
  {
    name: "whole",
    nodes: { load: tool("rows", { count: 2000 }, "done"), done: { type: "end", result: "{{ nodes.load }}" } },
  },
  {
    name: "采购",
    vars: { 备注: { initial: "" } },
    nodes: {
      读取: { ...tool("echo", { text: "{{ input.text }}" }, "起草"), set: { 备注: "{{ output.text }}" } },
      起草: { type: "agent", prompt: "Repeat: {{ input.text }}", next: "审批" },
      审批: review({ 同意: "结束", 退回: { back: "起草" } }, { show: ["input.text"], form: { type: "object" } }),
      结束: { type: "end", result: ['{{ vars["备注"] }}', '{{ nodes["起草"] }}', '{{ nodes["审批"].data }}'] },
    },
  },
  {
    name: "folders",
    nodes: {
      seed: tool("files", { write: { "notes.txt": "seed" } }, "fork"),
      fork: { type: "split", branches: { left: "left", right: "right" }, join: "joined" },
      left: tool("files", { write: { "notes.txt": "left" } }, "joined"),
      right: tool("files", { write: { "extra.txt": "right" } }, "joined"),
      joined: { type: "join", next: "look" },
      look: tool("files", { write: { "late.txt": "late" } }, "review"),
      review: review({ approve: "done" }),
      done: { type: "end" },
    },
  },
  {
    name: "clock",
    nodes: {
      nap: { type: "wait", until: '{{ now + duration("200ms") }}', next: "done" },
      done: {
        type: "end",
        result: {
          now: "{{ now }}",
          later: '{{ now + duration("1h") }}',
          startedAt: "{{ instance.startedAt }}",
          hasMoved: "{{ now > instance.startedAt }}",
          year: '{{ timestamp("2024-03-01T00:00:00Z").getFullYear() }}',
          hour: '{{ timestamp("2024-03-01T00:00:00Z").getHours("Asia/Shanghai") }}',
        },
      },
    },
  },
  {
    name: "trip",
    nodes: {
      flight: tool("book", { what: "flight" }, "hotel"),
      hotel: tool("book", { what: "hotel" }, "review"),
      review: review({ approve: "done", revise: { back: "flight" } }),
      done: { type: "end" },
    },
  },
  {
    name: "loop",
    vars: { n: { initial: 0 } },
    nodes: {
      count: {
        ...tool("echo", { n: "{{ vars.n }}" }, [{ when: "vars.n < 3", to: "count" }, { to: "review" }]),
        set: { n: "{{ vars.n + 1 }}" },
      },
      review: review({ approve: "done" }),
      done: { type: "end", result: "{{ vars.n }}" },
    },
  },
  versioned("first"),
];

function script({ prompt, messages }) {
  if (messages.some(({ content }) => content.includes("Repeat"))) return AWKWARD;
  return prompt.includes("shorter, please") ? "short" : "a long draft";
}

for (const { name, available } of storeKinds) {
  describe.skipIf(!available).concurrent(`on the ${name} stores`, () => {
    const engine = useEngine({ processes, tools, script }, { real: name === "real" });
    const outputs = async (instance, node) =>
      ofType(await engine.events(instance), "node.completed").flatMap((event) =>
        event.node === node ? [event.data.output] : [],
      );

    test("a process is sent back, approved and recorded", async () => {
      const instance = await engine.start("draft", {}, { actor: "eve" });
      const first = await instance.nextTask();
      expect((await engine.records.tasks({ instance: instance.id, actor: "ann" })).items).toMatchObject([first]);
      expect((await engine.records.tasks({ instance: instance.id, actor: "eve" })).items).toEqual([]);
      await decide(instance, "review", "revise", { comment: "shorter, please" });
      const second = await decide(instance, "review", "approve", { actor: "bob", data: { grade: 9 } });

      expect(await instance.result()).toMatchObject({
        status: "completed",
        result: { drafts: ["short"], grade: 9 },
        usage: { calls: 2 },
      });
      const events = await engine.events(instance);
      expectNoGap(events);
      expect(pathOf(events)).toEqual(["write", "review", "write", "review", "done"]);
      expect(ofType(events, "command.accepted").map(({ actor }) => actor)).toEqual(["ann", "bob"]);
      expect(ofType(events, "context.restored")).toMatchObject([{ data: { level: 1 } }]);
      expect([events[0].type, events.at(-1).type]).toEqual(["instance.started", "instance.completed"]);
      const row = await engine.row(instance);
      expect(row).toMatchObject({ status: "completed", started_by: "eve", events: events.length });
      expect(await engine.sql("select * from tasks where uid = $1 order by number", row.uid)).toMatchObject([
        { id: first.id, state: "decided", reply: { decision: "revise", by: "ann", comment: "shorter, please" } },
        { id: second.id, state: "decided", reply: { decision: "approve", by: "bob", data: { grade: 9 } } },
      ]);
    });

    test.each([3, 20_000])("expressions give the same answers on a table of %i rows", async (count) => {
      const instance = await engine.start("table", { count });
      expect((await instance.result()).result).toEqual({ second: 2.5, size: count });
      expect(textOf(await engine.runs(instance)).includes(`row-${count - 1}-of`)).toBe(count === 3);
    });

    test("a large result is given whole", async () => {
      const { result } = await (await engine.start("whole")).result();
      expect(result.rows).toHaveLength(2000);
      expect(result.rows.at(-1)).toEqual({ n: 1999, text: "row-1999-of-the-table" });
    });

    test("NUL, lone surrogates and Chinese lose nothing", async () => {
      const instance = await engine.start("采购", { text: AWKWARD }, { id: "采购/单 1%" });
      await decide(instance, "审批", "退回", { comment: AWKWARD });
      await instance.nextTask();
      const { items } = await engine.records.tasks({ instance: instance.id });
      expect(items).toMatchObject([{ node: "审批", details: { show: { "input.text": AWKWARD } } }]);
      await decide(instance, "审批", "同意", { data: { [AWKWARD]: AWKWARD } });

      const result = [AWKWARD, AWKWARD, { [AWKWARD]: AWKWARD }];
      expect((await instance.result()).result).toEqual(result);
      expect(await engine.records.status(instance.id)).toMatchObject({ process: "采购", result });
      const events = await engine.events(instance);
      expect(events[0].data.input).toEqual({ text: AWKWARD });
      expect(ofType(events, "command.accepted")[0].data.args.comment).toBe(AWKWARD);
    });

    test("a file whose bytes have changed or gone is refused", async () => {
      const files = new FileSystem(engine.stores, { uid: "damage", id: "damage", tenant: "default" });
      await files.write({ path: "/a", bytes: Buffer.from("true words"), mediaType: "text/plain" });
      expect(Buffer.from((await files.read("/a")).bytes).toString()).toBe("true words");
      const [key] = await engine.stores.objects.list("default/damage/");
      await engine.stores.objects.put(key, Buffer.from("fake words"));
      await expect(files.read("/a")).rejects.toMatchObject({ code: "DAMAGED" });
      await engine.stores.objects.remove(key);
      await expect(files.read("/a")).rejects.toMatchObject({ code: "DAMAGED" });
      await expect(files.read("/b")).rejects.toMatchObject({ code: "NOT_FOUND" });
    });

    test("a folder is cloned all at once, and no bytes are copied", async () => {
      const files = new FileSystem(engine.stores, { uid: "clone", id: "clone", tenant: "default" });
      const file = (path) => ({ path, bytes: Buffer.from(path), mediaType: "text/plain" });
      const upload = await files.upload(Array.from({ length: 300 }, (_, n) => file(`/from/${n}`)));
      await upload.commit(engine.stores.database);
      await files.write(file("/from-elsewhere/1"));
      const objects = await engine.stores.objects.list("default/clone/");

      const count = async () => (await files.list("/to/")).length;
      const [before, , ...during] = await Promise.all([
        count(),
        files.clone([{ from: "/from/", to: "/to/" }]),
        ...Array.from({ length: 5 }, count),
      ]);
      for (const seen of [before, ...during]) expect([0, 300]).toContain(seen);
      expect(await count()).toBe(300);
      expect(await engine.stores.objects.list("default/clone/")).toEqual(objects);
      await files.write({ ...file("/from/7"), bytes: Buffer.from("changed") });
      expect(Buffer.from((await files.read("/to/7")).bytes).toString()).toBe("/from/7");
    });

    test("working files are copied at a split, combined at the join and restored by a send-back", async () => {
      const instance = await engine.start("folders");
      const { id: task } = await instance.nextTask();
      expect(await instance.routeBack({ to: "left", task, actor: "ann" })).toEqual({ ok: true });
      await decide(instance, "review", "approve");
      await instance.result();

      const seed = { "notes.txt": "seed" };
      expect(await outputs(instance, "left")).toEqual([seed, seed]);
      expect(await outputs(instance, "right")).toEqual([seed]);
      const [first, second] = await outputs(instance, "look");
      expect(first).toMatchObject({ "left/notes.txt": "left", "right/extra.txt": "right" });
      expect(second).toEqual(first);
    });

    test("the same content is no new version, and an instance keeps its version", async () => {
      const old = await engine.start("versioned");
      await old.nextTask();
      expect(await engine.records.deploy([versioned("first")])).toMatchObject([{ version: 1, changed: false }]);
      expect(await engine.records.deploy([versioned("second")])).toMatchObject([{ version: 2, changed: true }]);
      const instances = [old, await engine.start("versioned"), await engine.start("versioned@1")];
      await Promise.all(instances.map((instance) => decide(instance, "review", "approve")));
      const results = await Promise.all(instances.map((instance) => instance.result()));
      expect(results.map(({ result }) => result)).toEqual(["first", "second", "first"]);
    });

    test("timestamps work inside the workflow sandbox", async () => {
      const instance = await engine.start("clock");
      expect((await instance.waitFor(({ tasks }) => tasks.length)).tasks).toEqual([]);
      const { result } = await instance.result();
      expect(Date.parse(result.later) - Date.parse(result.now)).toBe(3_600_000);
      expect(Date.parse(result.startedAt)).toBe((await engine.row(instance)).started_at.getTime());
      expect(result).toMatchObject({ hasMoved: true, year: 2024, hour: 8 });
    });

    test("a send-back compensates calls, newest first, and only once", async () => {
      const instance = await engine.start("trip");
      await decide(instance, "review", "revise");
      await decide(instance, "review", "revise");
      await decide(instance, "review", "approve");
      await instance.result();
      const [book, undo] = [
        ["book flight", "book hotel"],
        ["undo hotel T-hotel", "undo flight T-flight"],
      ];
      expect(calls.of(instance)).toEqual([...book, ...undo, ...book, ...undo, ...book]);
    });

    test("work goes back to an older visit by its number, but not to an abandoned one", async () => {
      const instance = await engine.start("loop");
      await instance.nextTask();
      expect(await instance.routeBack({ to: 2, actor: "ann" })).toEqual({ ok: true });
      await instance.nextTask();
      expect(await instance.routeBack({ to: 3, actor: "ann" })).toMatchObject({ code: "INVALID_TARGET" });
      await decide(instance, "review", "approve");
      expect((await instance.result()).result).toBe(3);
      expect((await outputs(instance, "count")).map(({ n }) => n)).toEqual([0, 1, 2, 1, 2]);
    });
  });
}
