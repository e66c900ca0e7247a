import { setTimeout as delay } from "node:timers/promises";
import { Context } from "@temporalio/activity";
import { expect, test } from "vitest";
import { configure } from "../../infra/config/configuration.ts";
import { useEngine } from "../setup/engine.ts";

const where = () => (Context.current().info.isLocal ? "local" : "worker");
const tries = [];
const local = (name, run) => ({ name, risk: "read", local: true, run });
const once = (name, node = {}) => ({
  name,
  nodes: {
    work: { type: "tool", tool: name, next: "done", ...node },
    done: { type: "end", result: "{{ nodes.work }}" },
  },
});

const engine = useEngine({
  tools: [
    local("where", where),
    local("large", () => `${where()} ${"x".repeat(100_000)}`),
    local("slow", async (_, { signal }) => (where() === "local" ? delay(30_000, "local", { signal }) : "worker")),
    local("failing", () => {
      tries.push(where());
      throw new Error("no connection");
    }),
  ],
  processes: [
    once("where", { forEach: "range(200)", concurrency: 1 }),
    once("large"),
    once("slow", { retry: { attempts: 1 } }),
    once("failing", { retry: { attempts: 2 }, onError: "done" }),
  ],
});

test.concurrent("a local tool runs on the workflow worker, but never more than 80 times in a row", async () => {
  const { result } = await (await engine.start("where")).result();
  const rows = result.join(" ").split("worker");
  expect([result.length, result[0]]).toEqual([200, "local"]);
  expect(Math.max(...rows.map((row) => row.split("local").length - 1))).toBeLessThanOrEqual(80);
});

test.concurrent("its large result is kept as any other", async () => {
  expect((await (await engine.start("large")).result()).result).toBe(`local ${"x".repeat(100_000)}`);
});

test.concurrent("a slow call moves to a tool worker, and that uses up no attempt", async () => {
  expect((await (await engine.start("slow")).result()).result).toBe("worker");
});

test.concurrent("a failure counts as the first of its attempts", async () => {
  await (await engine.start("failing")).result();
  expect(tries).toEqual(["local", "worker"]);
});

test("a tool that changes the world cannot be local", () => {
  expect(() => configure({ tools: [{ name: "pay", local: true, run: () => 1 }] }, ".", undefined, {})).toThrow(
    /local.*needs risk: "read"/,
  );
});
