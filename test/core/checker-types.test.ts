import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../workflows/contract/limits.ts";
import { parseDefinition } from "../../workflows/definition/checker/parse.ts";

const object = (properties) => ({ type: "object", properties });
const input = object({
  amount: { type: "number" },
  total: { type: ["string", "null"] },
  either: { type: ["string", "number"] },
  due: { type: "string", format: "date" },
  region: { enum: ["north", "south"] },
  vendor: object({ country: { type: "string" } }),
  open: { ...object({ country: {} }), allOf: [object({ county: {} })] },
  lines: { type: "array", items: object({ price: { type: "number" } }) },
});

function findings(source, tool = {}) {
  const nodes = {
    ask: {
      type: "human",
      assignees: "ann",
      form: object({ approved: { type: "number" } }),
      decisions: { approve: "use" },
    },
    use: { type: "tool", tool: "book", args: { value: `{{ ${source} }}` }, ...tool, next: "done" },
    done: { type: "end" },
  };
  const parsed = parseDefinition({ name: "p", input, nodes }, { limits: DEFAULT_LIMITS, calendars: ["berlin"] });
  return (parsed.problems ?? []).map(({ message }) => message);
}

test.each([
  ['duration("5 days")', "duration() needs a duration"],
  ['now < timestamp("2030-02-30")', "timestamp() needs a date"],
  ['now.getHours("Europe/Berlinn")', "not a time zone"],
  ['formatDate(input.due, "en", "DD.MM.YYYY")', "yyyy-MM-dd"],
  ['addTime(now, "5bd", "berln")', 'Did you mean "berlin"?'],
  ["input.amount * (1 + 19 / 100)", "drops the fraction"],
  ["int(input.amount * 100) / 100", "drops the fraction"],
  ["input.amount / 0", "division by zero"],
  ["input.total.toUpperCase()", "Did you mean .upperAscii()?"],
  ["input.vendor.contry", 'input.vendor.contry, which its schema does not have. Did you mean "country"?'],
  ["sum(input.lines.filter(l, l.price > 0).map(l, l.prise))", "input.lines[].prise"],
  ["nodes.ask.data.aproved", 'Did you mean "approved"?'],
  ["instance.startedby", 'Did you mean "startedBy"?'],
  ["input.total > 5000", "compares input.total, which is text, with a number. Convert"],
  ['input.amount * 2 == "10"', "compares a number with text"],
  ['input.amount in ["1", "2"]', "which is a number, with text"],
  ["input.due < now", "Put the text into timestamp()"],
  ['"No. " + input.amount', "combines text with input.amount"],
  ["now + 3", 'duration("3d")'],
  ["round(input.total, 2)", "gives input.total, which is text, to round()"],
  ['input.region == "nort"', 'Did you mean "north"?'],
  ['nodes.ask.decision != "approved"', 'Did you mean "approve"?'],
])("the checker finds %s", (source, finding) => expect(findings(source)).toEqual([expect.stringContaining(finding)]));

test("it knows the items of a forEach", () => {
  expect(findings("item.prise", { forEach: "input.lines" })).toEqual([expect.stringContaining("item.prise")]);
});

test.each([
  "double(input.total) > 5000 && input.total != null",
  'input.either == 1 || input.either == "1"',
  'input.?total.orValue(0) == 0 && input.amount in [1, "none"]',
  'timestamp(input.due) - now > duration("5d")',
  'now - duration("1d") * input.amount < instance.startedAt',
  "input.open.county + input.vendor.street",
  "input.lines.map(input, input.price + 1)",
  'addTime(input.due, "5bd", "berlin")',
])("the checker passes %s", (source) => expect(findings(source)).toEqual([]));
