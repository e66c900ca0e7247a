import { z } from "zod";
import { defineTool } from "../../../client/index.ts";
import { articlesOf } from "../corpus/library.ts";
import { memoriesOf } from "../corpus/memories.ts";
import { profileOf } from "../corpus/profile.ts";
import { packFor } from "./pack.ts";

export const gatherContext = defineTool({
  name: "gatherContext",
  description: "Gathers the author's style, examples, opinions and experiences for a topic.",
  input: z.object({ topic: z.string().min(1).max(4000), notes: z.string().max(20_000).default("") }),
  risk: "read",
  run: async (brief, { documents, knowledge }) =>
    packFor(brief, {
      articles: await articlesOf(documents),
      memories: await memoriesOf(knowledge),
      profile: await profileOf(documents),
    }),
});
