/** The style profile. It is a document, so it has versions, and two changes at once cannot overwrite each other. */
import { parse, stringify } from "yaml";
import { z } from "zod";
import {
  type DocumentAccess,
  type DocumentContent,
  type DocumentReading,
  markdownOf,
  plainText,
} from "../../../client/index.ts";
import { refusal } from "../refusal.ts";
import { type Article, articlesOf, FOLDERS, readIfThere } from "./library.ts";
import { measure } from "./traits.ts";

const PROFILE = "profile";

/** `measured` and its evidence follow the articles. `value` does too, unless the author has locked it. */
function trait<Value>(value: z.ZodType<Value>): z.ZodType<Trait<Value>> {
  const samples = z.array(z.object({ id: z.string(), text: z.string() }));
  return z.object({ value, locked: z.boolean(), measured: value, basis: z.string(), samples });
}

interface Trait<Value> {
  value: Value;
  locked: boolean;
  measured: Value;
  basis: string;
  samples: { id: string; text: string }[];
}

const length = trait(z.number().positive());
const share = trait(z.number().min(0).max(1));
const phrases = trait(
  z
    .array(
      z
        .string()
        .max(60)
        .regex(/[\p{L}\p{N}]/u, "needs a letter or a digit"),
    )
    .max(50),
);

const profileSchema = z.object({
  sentenceLength: length,
  sentenceVariation: trait(z.number().min(0)),
  paragraphLength: length,
  firstPerson: share,
  questions: share,
  exclamations: share,
  favouriteWords: phrases,
  avoidedPhrases: phrases,
});
export type Profile = z.infer<typeof profileSchema>;
export type TraitName = keyof Profile;
export const TRAIT_NAMES: TraitName[] = profileSchema.keyof().options;

function checked(given: unknown): Profile {
  const { data, error } = profileSchema.safeParse(given);
  if (data) return data;
  const problems = error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
  throw refusal("INVALID_INPUT", `The style profile is not valid. ${problems.join("; ")}`);
}

function profileIn({ blocks }: DocumentContent): Profile {
  const code = blocks.find(({ type }) => type === "code");
  return checked(code && parse(plainText(code)));
}

/** Private articles are left out, since the evidence quotes what it counts. */
export function derivedProfile(articles: Article[], before?: Profile): Profile | undefined {
  const paragraphs = articles.filter(({ visibility }) => visibility === "public").flatMap((one) => one.paragraphs);
  const measured = measure(paragraphs);
  const isEmpty = measured.sentenceLength.value === 0;
  if (isEmpty && !before) return undefined;
  const traits = TRAIT_NAMES.map((name) => {
    const { value, basis, samples } = measured[name];
    const old = before?.[name];
    // The figures stay as they were, but words would give away an article that has become private.
    if (isEmpty && name !== "favouriteWords")
      return [name, { ...old, basis: "no public article is left", samples: [] }];
    return [
      name,
      { value: old?.locked ? old.value : value, locked: old?.locked ?? false, measured: value, basis, samples },
    ];
  });
  return checked(Object.fromEntries(traits));
}

export async function profileOf(documents: DocumentReading): Promise<Profile | undefined> {
  const stored = await readIfThere(documents, PROFILE);
  return stored && profileIn(stored);
}

async function change(
  documents: DocumentAccess,
  next: (before: Profile | undefined) => Promise<Profile | undefined>,
): Promise<Profile | undefined> {
  const base = await readIfThere(documents, PROFILE);
  const profile = await next(base && profileIn(base));
  if (!profile) return undefined;
  const markdown = `# Style profile\n\n\`\`\`yaml\n${stringify(profile, { aliasDuplicateObjects: false })}\`\`\`\n`;
  if (!base) await documents.create({ id: PROFILE, folder: FOLDERS.profile, markdown });
  else if (markdownOf(base.blocks) !== markdown) await documents.write(PROFILE, { base, markdown });
  return profile;
}

export function refreshProfile(documents: DocumentAccess): Promise<Profile | undefined> {
  return change(documents, async (before) => derivedProfile(await articlesOf(documents), before));
}

/** Locking without a value keeps the present one. Unlocking goes back to the measured one. */
export function lockTrait(
  documents: DocumentAccess,
  name: TraitName,
  lock: { value?: number | string[] | undefined } | false,
): Promise<Profile | undefined> {
  return change(documents, async (before) => {
    if (!before) throw refusal("NOT_FOUND", "There is no style profile yet. Import a public article first.");
    const old = before[name];
    const value = lock ? (lock.value ?? old.value) : old.measured;
    return checked({ ...before, [name]: { ...old, value, locked: lock !== false } });
  });
}
