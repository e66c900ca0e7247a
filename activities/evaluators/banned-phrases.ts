import type { DocumentSettings, Gate } from "../../infra/config/documents.ts";
import { comparable } from "../logic/documents/wording.ts";

export function bannedPhrases({ severity, phrases }: NonNullable<DocumentSettings["bannedPhrases"]>): Gate {
  const banned = phrases.map((phrase) => ({ phrase, form: comparable(phrase) }));
  return {
    name: "bannedPhrases",
    severity,
    run: ({ blocks }) => ({
      findings: blocks.flatMap(({ id, markdown, text }) => {
        const said = comparable(markdown) + comparable(text);
        return banned
          .filter(({ form }) => said.includes(form))
          .map(({ phrase }) => ({
            that: "the text has no banned phrase",
            message: `"${phrase}" is banned.`,
            block: id,
          }));
      }),
    }),
  };
}
