import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkNameAndType } from "../../activities/files/names.ts";
import { openFolder } from "../../infra/objects/folder.ts";
import { instanceFolder, paths } from "../../workflows/contract/files.ts";
import { tempDir } from "../setup/services.ts";
import { NASTY, outcomeOf, runs, Tally, TIMEOUT_MS, wordsFrom } from "./inputs.ts";

const name = wordsFrom([...NASTY, ..."/ / / / . .. ../ a a b.txt C: ~ %2F %25 .incoming ．． ∕".split(" ")], 5);

test("a working file's name is refused, or stays in its folder as it is", { timeout: TIMEOUT_MS }, async () => {
  const tally = new Tally();
  const property = fc.asyncProperty(name, async (given) => {
    const outcome = await outcomeOf(() => checkNameAndType(given, "text/plain"), "INVALID_INPUT");
    tally.add(outcome);
    if (outcome !== "ok") return;
    const path = paths.workingFiles("i", 1) + given;
    expect(posix.resolve(path.replaceAll("\\", "/"))).toBe(path);
    expect(Buffer.from(path).toString().replaceAll("\0", "")).toBe(path);
  });
  await fc.assert(property, runs(0.5));
  expect(tally.missing(["ok", "INVALID_INPUT"])).toEqual([]);
});

test("any id gives its instance one folder of its own", { timeout: TIMEOUT_MS }, () => {
  const property = fc.property(name.filter(Boolean), (id) => {
    const [, segment] = /^\/process-inst\/([^/\0]+)\/$/.exec(posix.normalize(instanceFolder(id)));
    expect(decodeURIComponent(segment)).toBe(id.toWellFormed());
  });
  fc.assert(property, runs(0.5));
});

test("an object's key is refused, or its bytes are kept inside the store", { timeout: TIMEOUT_MS }, async () => {
  const [outer, tally] = [tempDir(), new Tally()];
  // Deep enough that no key here could climb out of the test's own folder.
  const levels = "1/2/3/4/5/6";
  const store = openFolder(join(outer, levels));
  const property = fc.asyncProperty(name, async (key) => {
    const outcome = await outcomeOf(() => store.put(key, Buffer.from("kept")), "INVALID_INPUT");
    tally.add(outcome);
    if (outcome !== "ok") return;
    expect(Buffer.from(await store.get(key)).toString()).toBe("kept");
    const outside = readdirSync(outer, { recursive: true }).filter((path) => !path.startsWith(levels));
    expect([outside.length, existsSync(join(outer, levels))]).toEqual([5, true]);
    await store.remove(key);
  });
  await fc.assert(property, runs(0.1));
  expect(tally.missing(["ok", "INVALID_INPUT"])).toEqual([]);
});
