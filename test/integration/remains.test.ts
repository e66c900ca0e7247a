/** After an erasure, the person's words are only where its answer says. */
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { useEngine } from "../setup/engine.ts";
import { callApi } from "../setup/http.ts";

const MARKER = "zqxmarker";
const done = { type: "end" };
const engine = useEngine({
  processes: [
    {
      name: "ticket",
      nodes: {
        note: { type: "call", process: "note", input: "{{ input }}", next: "file" },
        file: { type: "tool", tool: "file", args: "{{ input }}", next: "done" },
        done,
      },
    },
    {
      name: "note",
      nodes: {
        reply: {
          type: "agent",
          knowledge: { keys: ["own:{{ input.who }}"] },
          prompt: "Reply to {{ input.text }}",
          learn: [
            { key: "own:{{ input.who }}", value: "{{ input.text }}", when: "has(input.own)" },
            { key: "shared", value: "{{ input.shared }}", when: "has(input.shared)" },
          ],
          next: "done",
        },
        done,
      },
    },
  ],
  tools: [
    {
      name: "file",
      run: ({ own, text }, { documents }) => own && documents.create({ id: "letter", markdown: text }).then(() => null),
    },
  ],
});

/** Each row and object that holds the marker, as the kind of thing that it belongs to and that thing's id. */
async function holders() {
  const found = new Set();
  const rootOf = async (uid) => (await engine.sql("select id from instances where uid = root_of($1)", uid))[0]?.id;
  for (const { name } of await engine.sql(
    "select tablename as name from pg_tables where schemaname = current_schema()",
  )) {
    for (const row of await engine.sql(`select * from ${name} as row where row::text ilike $1`, `%${MARKER}%`)) {
      if (name === "knowledge_words") found.add("the words of knowledge");
      else if (name.startsWith("knowledge")) found.add(`knowledge ${row.entry ?? row.id}`);
      else if (name.startsWith("document")) found.add(`documents ${row.document ?? row.id}`);
      else found.add(`instances ${await rootOf(row.uid)}`);
    }
  }
  for (const key of await engine.stores.objects.list("default/")) {
    const bytes = Buffer.from(await engine.stores.objects.get(key));
    if (!(bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).includes(MARKER)) continue;
    const [file] = await engine.sql("select uid from files where object = $1", key);
    found.add(`instances ${file && (await rootOf(file.uid))}`);
  }
  return [...found].sort();
}

test("a search of the database and the bucket finds the marker only in what the answer lists", {
  timeout: 120_000,
}, async () => {
  const run = async (id, input) => (await engine.start("ticket", input, { id })).result();
  await run("erased", { who: "ann", own: true, text: `I live at ${MARKER}`, shared: MARKER });
  await run("anns-next", { who: "ann", text: "Hello again" });
  await run("bobs", { who: "bob", text: "Hello" });
  await callApi(engine.records.url, undefined, "POST", "/knowledge", { key: "shared", value: MARKER, process: "note" });
  expect(await holders()).toContain("instances erased");

  const { remains } = await engine.records.erase("erased");
  const [{ id }] = await engine.sql("select id from knowledge");
  expect(remains).toEqual({ instances: ["anns-next"], knowledge: [id], documents: ["letter"], uploads: [] });
  expect(await holders()).toEqual([
    "documents letter",
    "instances anns-next",
    `knowledge ${id}`,
    "the words of knowledge",
  ]);

  await engine.records.erase("anns-next");
  for (const path of [`/knowledge/${id}`, "/documents/letter"])
    await callApi(engine.records.url, undefined, "DELETE", path);
  expect(await holders()).toEqual([]);
});
