/** Keeps an instance's `title` and `index` up to date. It compares what they read, so it does not matter who wrote that. */
import { flatten } from "../../context/overlay.ts";
import { citesOf, narrow } from "../../context/scope.ts";
import { isStepwellError, StepwellError } from "../../contract/errors.ts";
import { hashOf } from "../../contract/hash.ts";
import { type JsonObject, mapValues } from "../../contract/json.ts";
import { type IndexValue, LISTING_CHARS } from "../../contract/listing.ts";
import { excerpt } from "../../contract/text.ts";
import { expressionsIn } from "../../definition/expressions/template.ts";
import { compute } from "../core/compute.ts";
import { scopeOf, viewpointAt } from "../core/layers.ts";
import { ROOT, type State } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { asLine, LISTING_BYTES } from "../core/title.ts";
import { attempt, forget, newWork, once } from "../core/work.ts";
import type { Work } from "../core/work-state.ts";

/** Whatever changes a variable makes an event, so nothing is due until there has been one. */
export function isListingDue({ definition, state }: StepContext): boolean {
  const { listing, journal, status } = state;
  // After an upgrade, the instance may have values for which its definition has no template any more.
  const isListed = (definition.title ?? definition.index ?? listing?.title ?? listing?.index) !== undefined;
  return isListed && status.closedAt === undefined && listing?.checkedAt !== journal.written;
}

/** True if the listing has been brought up to date, and false while a worker is computing it. */
export function attemptListing(ctx: StepContext): boolean {
  const { services } = ctx.state;
  services.listing ??= newWork("listing");
  const work = services.listing;
  return attempt(work, () => advanceListing(ctx, work));
}

/** After a reset, the store holds values from the run that was abandoned. */
export function listAgain({ listing }: State): void {
  delete listing?.inputHash;
  delete listing?.outputHash;
}

function advanceListing(ctx: StepContext, work: Work): void {
  const { state, definition } = ctx;
  const { at, scope, title, index } = once(work, "scope", () => {
    const templates = { title: definition.title ?? null, index: definition.index ?? null };
    return { ...templates, at: state.journal.written, scope: currentScope(ctx, citesOf(expressionsIn(templates))) };
  });
  const inputHash = hashOf([title, index, scope]);
  state.listing ??= {};
  const { listing } = state;
  if (inputHash !== listing.inputHash) {
    const failed: Record<string, string> = {};
    const valueAt = (place: string, template: string): IndexValue => {
      try {
        return renderValue(ctx, work, place, template, scope);
      } catch (error) {
        if (!isStepwellError(error)) throw error;
        failed[place] = excerpt(error.message, 300);
        return null;
      }
    };
    const line = title === null ? null : valueAt("title", title);
    const values = {
      ...(line !== null && { title: asLine(line) }),
      ...(index && { index: mapValues(index, (template, name) => valueAt(`index.${name}`, template)) }),
    };
    const outputHash = hashOf([values, failed]);
    if (outputHash !== listing.outputHash)
      emit(ctx, "instance.indexed", {}, { ...values, ...(Object.keys(failed).length > 0 && { failed }) });
    state.listing = { ...(listing.key !== undefined && { key: listing.key }), ...values, inputHash, outputHash };
  }
  state.listing.checkedAt = at;
  forget(ctx, work);
}

/** What an open branch has written counts at once, since its join may be weeks away. */
function currentScope(ctx: StepContext, cites: string[][]): JsonObject {
  const inner = Object.values(ctx.state.branches).filter(({ id }) => id !== ROOT);
  const outermostFirst = inner.sort((a, b) => a.id.split("/").length - b.id.split("/").length);
  const overlay = flatten(outermostFirst.map(({ overlay: { vars, nodes } }) => ({ vars, nodes })));
  return scopeOf(ctx, viewpointAt(ROOT), cites, { overlay });
}

function renderValue(ctx: StepContext, work: Work, place: string, template: string, scope: JsonObject): IndexValue {
  const { value = null } = compute(ctx, work, place, () => ({
    operation: { kind: "inline", templates: { value: template }, mostChars: LISTING_CHARS },
    data: narrow(scope, citesOf(expressionsIn(template))),
    inlineBytes: LISTING_BYTES,
  }));
  if (typeof value !== "object" || value === null) return value;
  throw new StepwellError(
    "EXPRESSION_FAILED",
    "It must give text, a number or a boolean, and not a list or an object.",
  );
}
