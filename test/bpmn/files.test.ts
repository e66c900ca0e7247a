import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readDocument } from "../../workflows/definition/document.ts";
import { CASES, PARAMETERS, TIMEOUT_MS } from "../property/settings.ts";
import { example, expectAccounted, filledIn, flows, imported, model, nodes, problemsOf, STRUCTURE } from "./models.ts";

const declaring = (encoding) => example.replace("UTF-8", encoding);
const utf16 = (text) => Buffer.from(text, "utf16le");

test.each([
  ["with a byte order mark", `\ufeff${example}`],
  ["with CRLF", example.replaceAll("\n", "\r\n")],
  ["in ISO-8859-1", Buffer.from(declaring("ISO-8859-1"), "latin1")],
  ["in UTF-16", utf16(`\ufeff${declaring("UTF-16")}`)],
  ["in big-endian UTF-16", utf16(`\ufeff${declaring("UTF-16")}`).swap16()],
  ["in UTF-8 that calls itself UTF-16", declaring("utf-16")],
  ["with a mark that overrules its declaration", `\ufeff${declaring("ISO-8859-1")}`],
  ["with a space before the declaration", ` ${example}`],
  ["with a prefix", example.replace(/<(\/?)(?=[a-z])/g, "<$1semantic:").replace("xmlns=", "xmlns:semantic=")],
  ["with qualified references", example.replace('attachedToRef="', "$&tns:")],
  ["with CDATA and character references", example.replace("£20, cafés", "&#xA3;20, <![CDATA[café]]>s")],
  [
    "with a vendor's extensions",
    example.replace(
      'name="Review"/>',
      'name="Review" xmlns:v="urn:v" v:name="x"><extensionElements><v:task id="task-1"><task/></v:task></extensionElements></userTask>',
    ),
  ],
])("a file %s gives the same definition", async (_name, file) => {
  expect(await imported(file)).toEqual(await imported(example));
});

test("ids may be in any script, start with a digit, or be missing", async () => {
  const xml = model([nodes({ start: "1", task: "Prüfung 审批" }), flows("1>Prüfung>审批").replace(/ id="\w+"/g, "")]);
  const result = await imported(xml);
  expect(Object.keys(filledIn(result)[0].nodes)).toEqual(["prüfung", "审批", "end"]);
  expectAccounted(["1", "Prüfung", "审批"], result);
});

describe("is refused", () => {
  const many = (count, each) => Array.from({ length: count }, (_, at) => each(at));
  test.each([
    ["an empty file", () => "", /is empty/],
    ["JSON", () => "{}", /not XML/],
    ["an archive", () => "PK\x03\x04", /ZIP/],
    ["other XML", () => "<svg/>", /not BPMN 2.0: its root is <svg>/],
    ["a file that was cut off", () => example.slice(0, 900), /line \d+ is not valid XML: unclosed tag/],
    ["a bare ampersand", () => example.replace("Pay out", "Pay & go; now"), /line 19 is not valid XML/],
    [
      "a repeated id",
      () => example.replace('id="task-3"', 'id="task-1"'),
      /line 19 repeats the id "task-1" of line 10/,
    ],
    ["an element out of place", () => example.replace("<laneSet>", "<laneSet><task/>"), /line 4 has <task> where/],
    ["Latin-1 that calls itself UTF-8", () => Buffer.from(example, "latin1"), /line 11 is not valid UTF-8/],
    ["UTF-16 without a mark", () => utf16(model([])).swap16(), /UTF-16 without a byte order mark. Save the file as/],
    ["an unknown encoding", () => declaring("EBCDIC-9"), /"EBCDIC-9" is not known/],
    ["an entity definition", () => `<!DOCTYPE d [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>${model(["&b;"])}`, /entities/],
    ["deep nesting", () => model(many(100_000, () => "<subProcess>")), /deeper than 64 levels/],
    ["a huge file", () => Buffer.alloc(17 * 2 ** 20, " "), /larger than 16777216 bytes/],
    ["too many XML elements", () => model(["<extensionElements>", "<x/>".repeat(300_001)]), /more than 300000/],
    ["too many BPMN elements", () => model(many(20_001, () => "<task/>")), /more than 20000/],
    ["too many steps", () => model(many(2001, () => "<task/>")), /2001 steps/],
  ])("%s", async (_name, file, message) => {
    await expect(imported(file())).rejects.toMatchObject({
      code: "INVALID_INPUT",
      message: expect.stringMatching(message),
    });
  });
});

function expectReadable({ definitions }) {
  for (const { yaml } of definitions) expect(readDocument("file", yaml).findings, yaml).toEqual([]);
}

test(
  "fuzz: a damaged file is imported or refused",
  async () => {
    const junk = fc.oneof(
      fc.string({ unit: "binary", maxLength: 3 }),
      fc.constantFrom("", "<", '"', "&#10;", "<task/>"),
    );
    const edits = fc.array(fc.tuple(fc.noBias(fc.nat(example.length)), fc.nat(4), junk), {
      minLength: 1,
      maxLength: 2,
    });
    const property = fc.asyncProperty(edits, async (all) => {
      const text = all.reduce((sofar, [at, cut, put]) => sofar.slice(0, at) + put + sofar.slice(at + cut), example);
      await imported(text).then(expectReadable, (error) => expect(error.code, error.stack).toBe("INVALID_INPUT"));
    });
    await fc.assert(property, { endOnFailure: true, ...PARAMETERS, numRuns: Math.ceil(CASES / 6) });
  },
  TIMEOUT_MS,
);

test(
  "fuzz: any elements, connected in any way, are accounted for and leave only blanks and faults of structure",
  async () => {
    const events = "startEvent endEvent boundaryEvent boundaryEvent intermediateCatchEvent intermediateThrowEvent";
    const activities = "task serviceTask receiveTask callActivity subProcess transaction adHocSubProcess";
    const gateways = "exclusiveGateway parallelGateway inclusiveGateway eventBasedGateway complexGateway";
    const conditions = ["x", "=ok", "=not(ok)", "=n > 1", '=way = "a"', '=way = "b" and n > 2'].map(
      (condition) => `<conditionExpression>${condition}</conditionExpression>`,
    );
    const triggers = "message timer error signal link terminate escalation compensate conditional cancel".split(" ");
    const property = fc.asyncProperty(fc.infiniteStream(fc.noBias(fc.nat(9999))), async (numbers) => {
      const pick = (list) => list[numbers.next().value % list.length];
      const ids = [];
      const scope = (prefix, depth) => {
        const own = Array.from({ length: pick([1, 3, 5, 8]) }, (_, at) => `${prefix}_${at}`);
        const lines = Array.from({ length: own.length + pick([-1, 0, 3]) }, (_, at) => `${prefix}-${at}`);
        ids.push(...own, ...lines);
        const element = (id) => {
          const group = pick([events, activities, gateways]);
          const tag = pick(group.split(" "));
          let inside = group === events && pick([0, 1, 1]) ? `<${pick(triggers)}EventDefinition/>` : "";
          if (group === activities)
            inside = pick(["", "", "<standardLoopCharacteristics/>", "<multiInstanceLoopCharacteristics/>"]);
          if (/Process|transaction/.test(tag) && depth > 0) inside += scope(id, depth - 1);
          const more = pick([
            "",
            "",
            "",
            'cancelActivity="false"',
            'isInterrupting="false"',
            `default="${pick(lines)}"`,
            'triggeredByEvent="true"',
            'calledElement="main"',
          ]);
          const name = pick(["", "a", "end", "否", "x: #y", "null", "in"]);
          return `<${tag} id="${id}" name="${name}" attachedToRef="${pick([...own, "main"])}" ${more}>${inside}</${tag}>`;
        };
        const flow = (id) =>
          `<sequenceFlow id="${id}" sourceRef="${pick(own)}" targetRef="${pick([...own, ...own, pick(ids)])}">${pick(["", pick(conditions)])}</sequenceFlow>`;
        return [...own.map(element), ...lines.map(flow)].join("\n");
      };
      const xml = model([scope("n", 1)]);
      const result = await imported(xml);
      expectReadable(result);
      expectAccounted(ids, result);
      for (const problem of problemsOf(filledIn(result))) {
        if (!/the node that this leads to|the decision that needs the votes/.test(problem))
          expect(problem, xml).toMatch(STRUCTURE);
      }
    });
    await fc.assert(property, { endOnFailure: true, ...PARAMETERS, numRuns: Math.ceil(CASES / 12) });
  },
  TIMEOUT_MS,
);
