import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectAccounted, filledIn, imported, problemsOf, STRUCTURE, start } from "./models.ts";

const data = process.env.STEPWELL_DATA;
if (!data) console.warn("SKIPPED: the public BPMN models need STEPWELL_DATA (see docs/bpmn.md).");

const modelsIn = (folder) => (data ? readdirSync(join(data, folder)).filter((name) => name.endsWith(".bpmn")) : []);
const read = (folder, name) => readFileSync(join(data, folder, name));

const FLOW_ELEMENT =
  /<(?:\w+:)?(?:task|\w+Task(?<!global\w*)|\w+Event|\w+Gateway|subProcess|transaction|callActivity|sequenceFlow|messageFlow|dataObject|data\w+Reference)(?=\s)[^>]*?\sid="([^"]+)"/g;

/** Found without the importer's own reader. */
function flowElementsIn(bytes) {
  return [...bytes.toString("latin1").matchAll(FLOW_ELEMENT)].map(([, id]) => id);
}

describe.skipIf(!data)("the public models", () => {
  test("all are there", () => {
    expect([modelsIn("bpmn-miwg").length, modelsIn("bpmn-soundness").length]).toEqual([21, 17]);
  });

  test.each(modelsIn("bpmn-miwg"))("%s has every flow element carried over or listed", async (name) => {
    const bytes = read("bpmn-miwg", name);
    const [result, ids] = [await imported(bytes, {}), flowElementsIn(bytes)];
    expect(ids.length).toBeGreaterThan(8);
    expectAccounted(ids, result);
    const problems = problemsOf(filledIn(result));
    // B.2.0 shows every symbol, and its joins do not nest.
    expect(problems).toEqual(name === "B.2.0.bpmn" ? Array(3).fill(expect.stringMatching(STRUCTURE)) : []);
  });

  test.each([
    ["A.1.0", "task_1 task_2 task_3 end_event"],
    ["A.2.0", "task_1 task_4 end_event"],
    ["A.2.1", "task_1 task_2 after_task_2 end_event"],
    [
      "C.1.1",
      "assign_approver approve_invoice invoice_approved prepare_bank_transfer archive_invoice invoice_processed",
    ],
    [
      "C.7.0",
      "write_description complete_advertisement approve_advertisement split publish_on_homepage select_other_platforms publish_on_other_platforms join vacancy_advertised",
    ],
  ])("%s runs to an end", async (name, path) => {
    const result = await imported(read("bpmn-miwg", `${name}.bpmn`), {});
    const definitions = filledIn(result, (blank) =>
      /: bpmn:getDataObject\('approved'\)/.test(blank) ? "true" : undefined,
    );
    const assignees = Object.values(definitions[0].nodes).flatMap((node) => node.assignees ?? []);
    const roles = assignees.flatMap((one) => one.match(/(?<=^role:).*/) ?? []);
    const instance = await start(definitions, { people: { ann: { roles } } });
    for (let turn = 0; turn < 10 && instance.status().tasks.length > 0; turn++) {
      const [{ node, decisions, assignees }] = instance.status().tasks;
      await instance.decide(node, decisions.at(-1), /^role:|^anyone$/.test(assignees[0]) ? "ann" : assignees[0]);
    }
    expect(instance.status().status).toBe("completed");
    expect(instance.path.join(" ")).toBe(path);
  });

  test.each(modelsIn("bpmn-soundness"))("%s gets a finding about its structure only if it is unsound", async (name) => {
    const { verdicts } = JSON.parse(read("bpmn-soundness", "verdicts.json"))[name];
    const bytes = read("bpmn-soundness", name);
    const result = await imported(bytes, {});
    expectAccounted(flowElementsIn(bytes), result);
    const problems = problemsOf(filledIn(result));
    expect(problems.length > 0).toBe(Object.values(verdicts).includes(false));
    for (const problem of problems) expect(problem).toMatch(STRUCTURE);
  });
});
