import { expect, test } from "vitest";
import { isExperience } from "../../examples/writer/corpus/statements.ts";
import { markdownFor, recordOf } from "../../examples/writer/media/blocks.ts";
import { review } from "./shelf.ts";

const GOOD = `# Patience

Everybody wants a rule. A rule is easy to pass on, and it spares you the trouble of looking.

I trust a notebook more. Write down what you did, how warm the room was, and what came of it.

So begin with the next attempt. Look closely, keep a note, and let the pages teach you.`;
const places = ({ findings }) => findings.map(({ severity, gate, block }) => `${severity} ${gate} ${block}`);
const withBlock = (markdown, options?) => review(`${GOOD}\n\n${markdown}`, options);

test("a draft in the author's manner passes all eight aspects", async () => {
  const { score, scores, findings } = await review(GOOD);
  expect([score, findings]).toEqual([1, []]);
  expect(Object.keys(scores).join()).toBe("tone,vocabulary,rhythm,structure,authenticity,repetition,privacy,grounding");
});

test.each([
  ["tone", "Try it now! You will love the result! Everybody does!", "warn tone b5"],
  ["vocabulary", "Let us Delve Into the crumb.", "warn vocabulary b5"],
  ["rhythm", `The dough ${"rises and falls and ".repeat(25)}rests.`, "warn rhythm b5"],
  ["structure", "## More", "warn structure b5"],
  ["authenticity", "I once ran a bakery by the sea.", "block authenticity b5"],
  ["repetition", "Buy a thermometer before you buy another book.", "warn repetition b5"],
  ["privacy", "Write to baker@example.com.", "block personalData b5"],
  ["privacy", "> This one stays in the drawer, along with the accounts.", "block privateArticles b5"],
  ["grounding", "About 73% of loaves fail.", "warn grounding b5"],
])("%s finds its fault in its block: %s", async (aspect, markdown, place) => {
  const found = await withBlock(markdown);
  expect(places(found)).toEqual([place]);
  expect(Object.keys(found.scores).filter((name) => found.scores[name] < 1)).toEqual([aspect]);
  expect(found).toMatchObject({ selection: ["b5"], blocked: place.startsWith("block") });
});

test("sentences of one length, and a draft without a title, are faults", async () => {
  const found = await review(Array(3).fill("The dough will rise in its own good time today. ".repeat(2)).join("\n\n"));
  expect(found.scores).toMatchObject({ rhythm: 0.5, structure: 0.75 });
});

test.each([
  ["One winter I left my dough in a cold kitchen.", true],
  ["I left a dough in a cold kitchen in Paris.", false],
  ["I left a dough in a cold kitchen for 9 hours.", false],
  ["I left a dough in a cold kitchen for three hours.", false],
  ["I borrowed money for a stall.", false],
])("an experience may be retold, but not embroidered or taken from a private source: %s", async (told, isSourced) => {
  expect((await withBlock(told)).scores.authenticity).toBe(isSourced ? 1 : 0);
});

test("the author's notes are a source, in Chinese too", async () => {
  const sources = [{ id: "brief", text: "去年我在杭州住了三个月，每天炒茶。" }];
  expect((await withBlock("我去年在杭州住了三个月。", { sources })).blocked).toBe(false);
  expect((await withBlock("我去年在杭州住了五个月。", { sources })).blocked).toBe(true);
  expect((await withBlock("我去年在杭州住了三个月。")).blocked).toBe(true);
});

test("experiences are told from opinions and advice", () => {
  const told = [
    "I’ve baked for kings.",
    "My grandmother taught me this.",
    "A baker once told me so.",
    "We never found it.",
    "I\u00a0baked it.",
    "我曾经开过一家店。",
    "我买了一台烤箱。",
  ];
  const others = [
    "I need a tired dough.",
    "I think it is overrated.",
    "My advice is tested.",
    "The US economy grew.",
    "我觉得太晚了。",
    "我们为了面包而等待。",
  ];
  expect([...told, ...others].filter(isExperience)).toEqual(told);
});

test("an image passes only with the credit that its tool recorded", async () => {
  const image = {
    kind: "image",
    alt: "A loaf",
    path: "media/0123456789abcdef.png",
    credit: "Loaf by Sample Maker, CC BY",
  };
  const records = [recordOf(image)];
  expect(places(await withBlock(markdownFor({ ...image, alt: "Bread" }), { records }))).toEqual([]);
  for (const markdown of [markdownFor({ ...image, credit: "Mine" }), `![A loaf](${image.path})`])
    expect(places(await withBlock(markdown, { records }))).toEqual(["block media b5"]);
});

test.each([
  "![A loaf](https://photos.example/a.png)",
  "- ![A loaf][a]\n\n[a]: https://photos.example/a.png",
  '[Play](https://video.example/x "embed")',
  "Some <script>x()</script> text.",
  "[A link](javascript:x())",
  "[A link](java&#115;cript:x())",
])("media and markup that came by no tool block: %s", async (markdown) => {
  expect(places(await withBlock(markdown))).toEqual(["block media b5"]);
});
