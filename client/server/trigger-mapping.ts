/** A trigger's templates, filled in from one delivery. They see no clock, so a repeat gives the same. */
import type { TriggerSettings } from "../../infra/config/triggers.ts";
import { idSchema } from "../../workflows/contract/commands.ts";
import { hasCode, messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { canonicalJson, type Json, type JsonObject, valueAt } from "../../workflows/contract/json.ts";
import { excerpt, suggest } from "../../workflows/contract/text.ts";
import { expression, holds } from "../../workflows/definition/expressions/expression.ts";
import { CALENDARS, isHiddenName, PROFILES } from "../../workflows/definition/expressions/runtime/hidden-names.ts";
import { asTemplate, expressionsIn, render, soleExpression } from "../../workflows/definition/expressions/template.ts";
import type { Calendars } from "../../workflows/definition/time/calendar.ts";
import { isUserId } from "../../workflows/engine/core/tasks.ts";
import type { Content } from "./trigger-content.ts";

const NAMES = ["body", "files", "headers"];
/** A template could carry these into an instance, for all who see it to read. */
const SECRET_HEADER = /authorization|cookie|signature|hmac|token|secret|api-?key/i;

export type StartAction = { process: string; input: Json };
export type MessageAction = { process: string; key: string; name: string; data: Json; text: string | undefined };

/** Throws `INVALID_CONFIG` with every template that cannot work. */
export function checkTemplates(triggers: Record<string, TriggerSettings>): void {
  const problems = Object.entries(triggers).flatMap(([name, { when, actsFor, deliveryId, start, message }]) =>
    Object.entries({ when: when && asTemplate(when), actsFor, deliveryId, start, message }).flatMap(
      ([key, template]) => {
        const problem = problemOf(key, template as Json | undefined);
        return problem ? `  triggers.${name}.${key}: ${problem}` : [];
      },
    ),
  );
  if (problems.length > 0)
    throw new StepwellError("INVALID_CONFIG", `The configuration is not valid:\n${problems.join("\n")}`);
}

function problemOf(key: string, template: Json | undefined): string | undefined {
  if (template === undefined) return undefined;
  try {
    const roots = expressionsIn(template).flatMap((source) => expression(source).cites.map(([root = ""]) => root));
    if (roots.includes(PROFILES)) return "person() cannot be used in a trigger.";
    const unknown = roots.find((root) => !NAMES.includes(root) && !isHiddenName(root));
    if (unknown) return `"${unknown}" is not known here.${suggest(unknown, NAMES)}`;
    if (key === "when" && soleExpression(String(template)) === undefined) return "It must be one expression.";
    if (key === "deliveryId" && roots.length === 0) return "It must read the delivery, as in {{ body.id }}.";
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

export class Mapping {
  readonly #settings: TriggerSettings;
  readonly #scope: JsonObject;

  constructor(settings: TriggerSettings, { body, files }: Content, headers: Headers, calendars: Calendars) {
    const own = typeof settings.signature === "object" && settings.signature.header.toLowerCase();
    this.#settings = settings;
    this.#scope = {
      body,
      files: files.map(({ ref }) => ref),
      headers: Object.fromEntries([...headers].filter(([name]) => name !== own && !SECRET_HEADER.test(name))),
      [CALENDARS]: calendars as JsonObject,
    };
  }

  isWanted(): boolean {
    const { when } = this.#settings;
    return when === undefined || at("when", () => holds(soleExpression(asTemplate(when)) ?? "", this.#scope));
  }

  /**
   * By default this rests only on what is signed. An id in any other header could be changed by whoever has seen a
   * delivery go by. A form is compared by its content, since its boundary is new each time.
   */
  deliveryId(signedId: string | undefined): string {
    const { deliveryId, signature } = this.#settings;
    if (deliveryId !== undefined) return this.#text("deliveryId", deliveryId);
    const stripeId = signature === "stripe" ? valueAt(this.#scope.body, ["id"]) : undefined;
    return signedId ?? canonicalJson(stripeId ?? this.#scope.body);
  }

  /** Undefined if the trigger acts for nobody else. */
  person(): string | undefined {
    const { actsFor } = this.#settings;
    if (actsFor === undefined) return undefined;
    const id = this.#text("actsFor", actsFor);
    if (idSchema.safeParse(id).success && isUserId(id)) return id;
    throw misfit("actsFor", `${JSON.stringify(excerpt(id, 100))} is not a user id`);
  }

  action(): { start: StartAction } | { message: MessageAction } {
    const { start, message } = this.#settings;
    const value = (place: string, template: Json = "{{ body }}"): Json =>
      at(place, () => render(template, this.#scope));
    if (start) return { start: { process: start.process, input: value("start.input", start.input) } };
    const { process, key, name, data, text } = message as NonNullable<typeof message>;
    return {
      message: {
        process,
        key: this.#text("message.key", key),
        name: this.#text("message.name", name),
        data: value("message.data", data),
        text: text && this.#text("message.text", text),
      },
    };
  }

  #text(place: string, template: string): string {
    const value = at(place, () => render(template, this.#scope));
    if ((typeof value === "string" && value !== "") || typeof value === "number") return String(value);
    throw misfit(place, `it gives ${excerpt(JSON.stringify(value), 100)}, and must give text or a number`);
  }
}

function misfit(place: string, why: string): StepwellError {
  return new StepwellError("INVALID_INPUT", `The delivery does not fit the trigger's ${place}: ${why}.`);
}

function at<T>(place: string, evaluate: () => T): T {
  try {
    return evaluate();
  } catch (error) {
    throw hasCode(error, "EXPRESSION_FAILED") ? misfit(place, error.message.replace(/\.$/, "")) : error;
  }
}
