/**
 * Stands in for a language model, with one fixed article for any topic. Its draft invents an experience and uses a
 * stock phrase on purpose, so that there is something for the gates to find and for a rewrite to remove.
 */
import type { Block, Json, Script } from "../../client/index.ts";
import type { Pack } from "./context/pack.ts";
import { sentencesIn } from "./corpus/prose.ts";
import { isExperience } from "./corpus/statements.ts";
import type { Review } from "./gates/review.ts";

const FAULTS = [" I once spent three years studying this in Paris.", " It is a real game-changer."];

function given<Value>(prompt: string, path: string): Value {
  const line = prompt.split("\n").find((one) => one.startsWith(`${path}: `));
  return JSON.parse(line?.slice(path.length + 2) ?? "null");
}

function outline({ brief, experiences }: Pack): Json {
  const told = experiences
    .slice(0, 1)
    .map(({ id }) => ({ role: "experience", point: "How I learned it", sources: [id] }));
  const section = (role: string, point: string): Json => ({ role, point, sources: [] });
  return {
    title: brief.topic,
    sections: [
      section("opening", "Rules are tempting"),
      ...told,
      section("argument", "Change one thing"),
      section("ending", "Start today"),
    ],
  };
}

function draft({ brief, experiences }: Pack): string {
  const told = sentencesIn(experiences[0]?.text ?? "").find(isExperience);
  return [
    `# ${brief.topic}`,
    "Everybody wants a rule. A rule is easy to pass on, and it spares you the trouble of looking at what is in front of you.",
    ...(told ? [`> ${told}`] : []),
    `I trust a notebook more than a rule.${FAULTS[0]} Write down what you did, how warm the room was, and what came of it. Then change one thing.`,
    `Why only one? With two changes you cannot tell which of them helped.${FAULTS[1]} It feels slow, and it is the quickest way I know.`,
    "So begin with the next attempt. Look closely, keep a note, and let the pages teach you.",
  ].join("\n\n");
}

function rewrite(prompt: string): Json {
  const selection = given<Review["selection"]>(prompt, "nodes.review.selection");
  const edits = given<Block[]>(prompt, "nodes.review.blocks")
    .filter(({ id }) => selection.includes(id))
    .map(({ id, markdown }) => ({
      op: "replace",
      block: id,
      markdown: FAULTS.reduce((text, fault) => text.replace(fault, ""), markdown),
    }));
  return { edits };
}

/** It answers a question with a count, and takes any request as one to drop a paragraph's last sentence. */
function edit(prompt: string): Json {
  const blocks = given<Block[]>(prompt, "nodes.read.blocks");
  const selection = given<string[] | null>(prompt, "vars.selection") ?? [];
  const target = blocks.findLast(({ id, type }) => type === "paragraph" && selection.includes(id));
  const kept = sentencesIn(target?.markdown ?? "").slice(0, -1);
  if (!target || kept.length === 0 || /[?？]$/.test(given<Pack>(prompt, "nodes.gather").brief.notes))
    return { reply: `It has ${blocks.length} blocks.`, edits: [] };
  return {
    reply: "I have dropped the last sentence.",
    edits: [{ op: "replace", block: target.id, markdown: kept.join(" ") }],
  };
}

/** It embeds an address that the request gives, takes the first image of "an image of X", and otherwise draws. */
function illustrate(prompt: string, results: string[]): Json {
  const request = /The author asks: (.*)/.exec(prompt)?.[1] ?? "";
  const after = given<Block[]>(prompt, "nodes.read.blocks").at(-2)?.id ?? "b1";
  const calling = (name: string, args: Json): Json => ({ $reply: { toolCalls: [{ name, arguments: args }] } });
  const [page, query] = [/https?:\/\/\S+/.exec(request)?.[0], /(?:image|photo) of (.+)/.exec(request)?.[1]];
  const last = results.at(-1);
  if (last === undefined) {
    if (page) return calling("addEmbed", { after, page });
    if (query) return calling("findImages", { query });
    return calling("addDiagram", {
      after,
      source: "flowchart LR\n  Try --> Note --> Change[Change one thing] --> Try",
    });
  }
  const result = JSON.parse(last);
  if (result[0]) return calling("addImage", { after, id: result[0].id, page: result[0].page, alt: query ?? "" });
  return result.version ? "I have added it before the ending." : `I have added nothing: ${last}`;
}

export const scriptedModel: Script = ({ messages }) => {
  // Later messages of the user are the author's comments, which this stand-in does not heed.
  const prompt = messages.find(({ role }) => role === "user")?.content ?? "";
  const task = prompt.slice(prompt.lastIndexOf("\n</data>"));
  if (task.includes("Outline an article")) return outline(given(prompt, "nodes.gather"));
  if (task.includes("Write the article")) return draft(given(prompt, "nodes.gather"));
  if (task.includes("Mend the findings")) return rewrite(prompt);
  if (task.includes("Reply to the author")) return edit(prompt);
  const results = messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  return illustrate(prompt, results);
};
