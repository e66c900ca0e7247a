/** The soft gates that hold a draft against the author's profile. */
import type { Draft, Gate, Verdict } from "../../../client/index.ts";
import { type Profile, profileOf } from "../corpus/profile.ts";
import { hasPhrase, lengthOf, type Passage, sentencesIn } from "../corpus/prose.ts";
import { MARKS, measure, SHARE_TRAITS, sentencesAcross } from "../corpus/traits.ts";
import { mediumOf } from "../media/blocks.ts";

type Findings = Verdict["findings"];

/** How far a share of sentences may stray from the author's. */
const LEEWAY = { firstPerson: 0.3, questions: 0.2, exclamations: 0.1 };
const NAMES = { firstPerson: "in the first person", questions: "questions", exclamations: "exclamations" };
const LENGTH_FACTOR = 1.5;
/** Fewer sentences have no rhythm to speak of. */
const RHYTHM_FROM = 6;
/** The most blocks that one fault sends to be rewritten. */
const TARGETS = 3;

export function paragraphsOf({ blocks }: Draft): Passage[] {
  return blocks.filter((block) => block.type === "paragraph" && !mediumOf(block));
}

/** One finding for each of the paragraphs that add most to a fault. */
function atWorst(paragraphs: Passage[], badness: (text: string) => number, that: string, message: string): Findings {
  const scored = paragraphs.map(({ id, text }) => ({ id, bad: badness(text) })).sort((a, b) => b.bad - a.bad);
  return scored
    .filter(({ bad }, at) => at === 0 || bad > 0)
    .slice(0, TARGETS)
    .map(({ id }) => ({ that, message, block: id }));
}

function styleGate(name: string, judge: (draft: Draft, profile: Profile) => Verdict): Gate {
  return {
    name,
    severity: "warn",
    async run(draft, { documents }) {
      const profile = await profileOf(documents);
      if (profile) return judge(draft, profile);
      return { findings: [{ that: "there is a style profile", message: "Import a public article first." }] };
    },
  };
}

export const tone = styleGate("tone", (draft, profile) => {
  const paragraphs = paragraphsOf(draft);
  const measured = measure(paragraphs);
  const percent = (share: number): string => `${Math.round(share * 100)}%`;
  const faults = SHARE_TRAITS.map((name) => ({ name, gap: measured[name].value - profile[name].value })).filter(
    ({ name, gap }) => Math.abs(gap) > LEEWAY[name],
  );
  return {
    score: Math.max(0, 1 - faults.reduce((sum, { gap }) => sum + 1.5 * Math.abs(gap), 0)),
    findings: faults.flatMap(({ name, gap }) =>
      atWorst(
        paragraphs,
        (text) => sentencesIn(text).filter((sentence) => MARKS[name].test(sentence) === gap > 0).length,
        "the tone is the author's",
        `${percent(measured[name].value)} of the sentences are ${NAMES[name]}, and ${percent(profile[name].value)} of the author's.`,
      ),
    ),
  };
});

export const vocabulary = styleGate("vocabulary", ({ blocks }, { avoidedPhrases }) => {
  const findings = blocks
    .filter((block) => block.type !== "code" && block.type !== "blockquote" && !mediumOf(block))
    .flatMap(({ id, text }) =>
      avoidedPhrases.value
        .filter((phrase) => hasPhrase(text, phrase))
        .map((phrase) => ({
          that: "the words are the author's",
          message: `The author does not say "${phrase}".`,
          block: id,
        })),
    );
  return { score: Math.max(0, 1 - findings.length / 4), findings };
});

export const rhythm = styleGate("rhythm", (draft, profile) => {
  const paragraphs = paragraphsOf(draft);
  const { sentenceLength, sentenceVariation } = measure(paragraphs);
  const [own, usual] = [sentenceLength.value, profile.sentenceLength.value];
  const that = "the rhythm is the author's";
  const findings: Findings = [];
  let score = 1;
  if (own > usual * LENGTH_FACTOR || own < usual / LENGTH_FACTOR) {
    const excess = (text: string): number => (lengthOf(text) / sentencesIn(text).length - usual) * (own - usual);
    findings.push(
      ...atWorst(paragraphs, excess, that, `Sentences have ${own} words on average, and the author's ${usual}.`),
    );
    score = Math.min(own, usual) / Math.max(own, usual);
  }
  if (
    sentencesAcross(paragraphs).length >= RHYTHM_FROM &&
    sentenceVariation.value < profile.sentenceVariation.value / 2
  ) {
    findings.push(...atWorst(paragraphs, lengthOf, that, "The sentences are all of one length. Mix short and long."));
    score /= 2;
  }
  return { score, findings };
});
