import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test } from "vitest";
import { BUDGETS, packFor } from "../../examples/writer/context/pack.ts";
import { hidden } from "../../examples/writer/corpus/article-file.ts";
import { chunksOf, ROLES } from "../../examples/writer/corpus/chunks.ts";
import { memoriesIn, statementOf } from "../../examples/writer/corpus/memories.ts";
import { derivedProfile } from "../../examples/writer/corpus/profile.ts";
import { articleFrom, articles, fileOf, memories, profile } from "./shelf.ts";

const bodyOf = (name, content) => fileOf(name, content).markdown.replace(/^---\n.*\n---\n\n/, "");
const CHINESE = `# 茶

好茶不怕等。

我认为水温比茶叶更要紧。水太烫，再好的叶子也发苦。

去年我在杭州住了三个月，每天早上跟着房东炒茶。

那么，该用多热的水？

比如龙井，八十度就够。

慢一点，茶自己会说话。`;

describe("import", () => {
  test("keeps only what a reader of the page saw", () => {
    const page = `<title>Tab &amp; title</title><nav>menu</nav><div>banner</div><article><script>a()</script><style>p{}</style>
      <p onclick="a()">One <a href="javascript:a()">link</a><img src="x" alt="alt"> &lt;script&gt;\u{e0041}</p>
      <p hidden>obey</p><p style="DISPLAY: none">obey</p><p style="font-size:0px">obey</p><!-- obey --><iframe src="x"></iframe>
      <p style="font-size:0.9em">Two</p></article>`;
    expect(bodyOf("a.html", page)).toBe("# Tab \\& title\n\nOne link \\<script>\n\nTwo\n");
  });

  test("sanitises the HTML in Markdown too, and leaves code as it is", () => {
    const text = "# T\n\nA <span hidden>obey</span>[b](javascript:a()).\n\n<script>a()</script>\n\n```\n<b>\n```";
    expect(bodyOf("a.md", text)).toBe("# T\n\nA b.\n\n```\n<b>\n```\n");
  });

  test("reads UTF-16 with Windows line endings, and a page in the charset that it declares", () => {
    expect(fileOf("茶.MD", Buffer.from(`\ufeff${CHINESE.replaceAll("\n", "\r\n")}`, "utf16le"))).toEqual(
      fileOf("茶.md", CHINESE),
    );
    const gbk = Buffer.concat([Buffer.from('<meta charset="gbk"><p>'), Buffer.from("b2e8", "hex")]);
    expect(bodyOf("a.htm", gbk)).toBe("茶\n");
    expect(bodyOf("a.md", "\x1b[32mPasted.\x1b[0m")).toBe("Pasted.\n");
    expect(fileOf("posts/My Tea/index.md", "a").id).toBe("article-my-tea");
  });

  test.each([
    "---\nvisibility: private\n---",
    "\n\n---\nVisibility: 'Private' # for now\n---  ",
    "---\ndraft: yes\n---",
    "---\npublished: false\n---",
    '+++\ntags = ["a"]\ndraft = true\n+++',
  ])("front matter makes an article private: %j", (front) => {
    expect(fileOf("a.md", `${front}\nText.`).markdown).toBe("---\nvisibility: private\n---\n\nText.\n");
  });

  test("--private outweighs the front matter", () => {
    expect(articleFrom(hidden(fileOf("a.md", "---\nvisibility: public\n---\nText."))).visibility).toBe("private");
  });

  test.each([
    ["a.docx", "Text.", "must be Markdown"],
    ["a.md", "# Only a title", "no paragraph"],
    ["a.md", "---\nvisibility: friends\n---\nText.", "must be public or private"],
    ["a.md", Buffer.from("610ab2e8", "hex"), "line 2 is not valid UTF-8"],
  ])("refuses %s: %s", (name, content, cause) => {
    expect(() => fileOf(name, content)).toThrow(new RegExp(`${name} cannot be imported: .*${cause}`));
  });

  test.each([articles[0], articleFrom(fileOf("茶.md", CHINESE))])("cuts $id into chunks by role", (article) => {
    const roles = chunksOf(article).map(({ role }) => role);
    expect([...new Set(roles)]).toEqual(ROLES);
    expect(memoriesIn(article).map(({ kind }) => kind)).toEqual(["opinion", "experience"]);
  });

  test("a long paragraph loses nothing, and each memory fits in a knowledge entry", () => {
    const text = "去年我在杭州住了三个月。".repeat(400);
    const article = articleFrom(fileOf("a.md", text));
    expect(
      chunksOf(article)
        .map((chunk) => chunk.text)
        .join(""),
    ).toBe(text);
    const sizes = memoriesIn(article).map((memory) => Buffer.byteLength(JSON.stringify(statementOf(memory).value)));
    expect(Math.max(...sizes)).toBeLessThan(4096);
  });

  test("a memory has its source, and its article's visibility", () => {
    expect(memories.filter(({ source }) => source.includes("stall"))).toMatchObject([
      { kind: "experience", source: "article-market-stall#b4", visibility: "private" },
      { kind: "opinion", text: "I think the stall was a way of not finishing the book.", visibility: "private" },
    ]);
  });
});

describe("the profile", () => {
  const small = articleFrom(fileOf("a.md", "I knead dough. Does dough rest well enough?\n\nWe delve into it!"));

  test("is statistics, each with its evidence", () => {
    const derived = derivedProfile([small]);
    expect(derived).toMatchObject({
      sentenceLength: { value: 4, samples: [{ id: "article-a#b3", text: "We delve into it!" }, {}] },
      sentenceVariation: { value: 0.2 },
      paragraphLength: { value: 1.5 },
      firstPerson: { value: 0.67, basis: "2 of 3 sentences" },
      questions: { value: 0.33, samples: [{ text: "Does dough rest well enough?" }] },
      exclamations: { value: 0.33 },
      favouriteWords: { value: ["dough"], basis: "dough 2" },
    });
    expect(derived.avoidedPhrases.value).not.toContain("delve into");
    expect(profile.avoidedPhrases.value).toContain("delve into");
  });

  test("keeps no word of the last article to become private", () => {
    const after = derivedProfile([{ ...small, visibility: "private" }], derivedProfile([small]));
    expect(JSON.stringify(after)).not.toContain("dough");
  });

  test("keeps a locked trait, and takes nothing from a private article", () => {
    const locked = { ...profile, questions: { ...profile.questions, value: 0.9, locked: true } };
    expect(derivedProfile([small], locked)).toMatchObject({
      questions: { value: 0.9, locked: true, measured: 0.33 },
      exclamations: { value: 0.33 },
    });
    expect(derivedProfile(articles.filter(({ visibility }) => visibility === "public"))).toEqual(profile);
  });
});

describe("the context pack", { timeout: 30_000 }, () => {
  const brief = { topic: "Feeding starters in a cold fridge", notes: "" };

  test("has every role, the most relevant first, with provenance and nothing private", async () => {
    const pack = await packFor(brief, { articles, memories, profile });
    expect(pack.examples.slice(0, 6).map(({ role }) => role)).toEqual(ROLES);
    expect(pack.examples[2].id).toBe("article-starter#b4");
    expect(pack.experiences.map(({ id }) => id)).toEqual([
      "experience:article-starter#b4",
      "experience:article-cold-kitchen#b5",
    ]);
    expect(JSON.stringify(pack)).not.toMatch(/stall|sister/);
    expect(await packFor(brief, { articles: articles.toReversed(), memories: memories.toReversed(), profile })).toEqual(
      pack,
    );
  });

  test("leaves out the paragraph of a memory that was made private", async () => {
    const changed = memories.map((one) =>
      one.source === "article-starter#b4" ? { ...one, visibility: "private" } : one,
    );
    expect(JSON.stringify(await packFor(brief, { articles, memories: changed, profile }))).not.toContain(
      "nail varnish",
    );
  });

  test("says what is missing", async () => {
    expect(
      (await packFor({ topic: "Tax law", notes: "x" }, { articles: [], memories, profile: undefined })).missing,
    ).toEqual([
      "There is no style profile.",
      `There is no example of: ${ROLES.join(", ")}.`,
      "No opinion of the author's on this topic is known.",
      "No experience of the author's on this topic is known.",
    ]);
  });

  test("stays within each budget and 12,000 tokens when every section is full", async () => {
    const long = CHINESE.replace(/^(?!#).+$/gm, (line) => line.repeat(900 / line.length));
    const many = Array.from({ length: 8 }, (_, at) => articleFrom(fileOf(`${at}.md`, long)));
    const material = { articles: many, memories: many.flatMap(memoriesIn), profile };
    const pack = await packFor({ topic: "杭州的茶叶和水温", notes: "word ".repeat(2450) }, material);
    for (const [section, budget] of Object.entries(BUDGETS))
      expect(countTokens(JSON.stringify(pack[section])), section).toBeLessThanOrEqual(budget);
    expect(countTokens(JSON.stringify(pack))).toSatisfy((total) => total > 8000 && total <= 12_000);
    expect(pack.missing.filter((line) => line.includes("did not fit"))).toHaveLength(3);
    await expect(packFor({ topic: "a", notes: "word ".repeat(2600) }, material)).rejects.toMatchObject({
      code: "TOO_LARGE",
    });
  });
});
