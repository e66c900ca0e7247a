/**
 * Where each of a process's variables is found: in `input`, in `vars`, or nowhere that the importer can tell. A condition
 * never reads from `input` what an earlier step may have set, or the requester could supply `approved` themselves.
 */
import type { JsonObject } from "../../../../workflows/contract/json.ts";
import { celOf, type Kind, member, optionalMember, template, type Use, type Value } from "../expressions/cel.ts";
import { attempt, type Expression, giveUp, namesIn } from "../expressions/syntax.ts";
import type { Ledger } from "../reading/ledger.ts";
import { type Element, is } from "../reading/model.ts";
import type { Scope } from "../reading/scope.ts";
import { type Field, impliedField, isVariableName, schemaOf } from "./forms.ts";
import type { Questions } from "./questions.ts";
import { ENGINES_OWN, Survey } from "./survey.ts";

export const STARTER = "instance.startedBy";
const MOST_SHOWN = 50;

export interface Reading {
  /** The element that reads. */
  at: Element;
  kind?: Kind | undefined;
  /** For people, times and keys, which a start usually gives. Unless an earlier step names it, it is read from `input`. */
  presumesInput?: boolean;
  /** Names that the expression binds itself. */
  locals?: Map<string, Value>;
}

/** Gives a subprocess the value of one of its parent's variables. */
export interface Parent {
  variables: Variables;
  pass(name: string, use: Use, presumesInput: boolean): Value;
}

export class Variables {
  readonly #survey: Survey;
  readonly #ledger: Ledger;
  readonly #parent: Parent | undefined;
  /** What is read from `input` and is in no start form. */
  readonly #implied = new Map<string, Field>();
  /** The written variables that begin with a value from `input`. */
  readonly #seeded: Set<string>;

  /** `results` has the variables that each decision table sets. */
  constructor(scope: Scope, ledger: Ledger, results: Map<Element, Field[]>, parent?: Parent) {
    [this.#ledger, this.#parent] = [ledger, parent];
    this.#survey = new Survey(scope, ledger, results, parent ? parent.variables.#survey : undefined);
    const { written, startForm, amounts } = this.#survey;
    this.#seeded = new Set([...written.keys()].filter((name) => startForm.has(name) || (amounts.has(name) && !parent)));
  }

  questionsOf(task: Element): Questions {
    return this.#survey.questions.get(task) ?? { verdict: undefined, form: [], shown: [] };
  }

  #canRead(name: string, { at, presumesInput, locals }: Reading): boolean {
    const survey = this.#survey;
    if (locals?.has(name) || survey.isInitiator(name)) return true;
    if (ENGINES_OWN.test(name) || !isVariableName(name) || survey.mayBeLost(name, at)) return false;
    if (survey.written.has(name) || survey.isData(name) || !survey.afterWork.has(at)) return true;
    return presumesInput === true && !survey.mayBeChosen(name, at);
  }

  /** Without a start form, a variable that is read before any task has set it must have come from outside. */
  #seed(name: string, at: Element): void {
    const survey = this.#survey;
    if (survey.answers.has(name) || survey.startForm.size > 0 || !survey.mayBeUnset(name, at)) return;
    const isOutside = this.#parent ? this.#parent.variables.#survey.isData(name) : true;
    if (isOutside && (!this.#parent || attempt(() => this.#parent?.pass(name, "optional", true))))
      this.#seeded.add(name);
  }

  #readInput(name: string, use: Use, at: Element): Value {
    const { startForm, afterWork } = this.#survey;
    const known = startForm.get(name) ?? this.#implied.get(name);
    const isNew = !known || (!startForm.has(name) && !known.kind && use !== "optional");
    const isRequired = known?.isRequired ?? use !== "optional";
    const field = isNew ? impliedField(name, use === "optional" ? undefined : use, { isRequired }) : known;
    if (isNew) this.#implied.set(name, field);
    if (!known && afterWork.has(at) && !this.#survey.isData(name))
      this.#ledger.list(at, `${name} is taken from the start's input, though an earlier step may have set it`);
    const isThere = field.isRequired || field.schema.default !== undefined;
    return { cel: (isThere ? member : optionalMember)("input", name), kind: field.kind };
  }

  /** Throws `Untranslatable` if it cannot be told where the value comes from. */
  read(name: string, use: Use, reading: Reading): Value {
    if (!this.#canRead(name, reading)) giveUp();
    const local = reading.locals?.get(name);
    if (local) return local;
    if (this.#survey.isInitiator(name)) return { cel: STARTER, kind: "string" };
    const written = this.#survey.written.get(name);
    // An event subprocess's trigger is set up before any node has run.
    if (!written || (is(reading.at, "StartEvent") && this.#survey.startForm.has(name)))
      return this.#parent?.pass(name, use, reading.presumesInput === true) ?? this.#readInput(name, use, reading.at);
    this.#seed(name, reading.at);
    return { cel: member("vars", name), kind: written.kind };
  }

  /** A model's expression in CEL. Undefined if that cannot be done with certainty. */
  translate(expression: Expression | undefined, reading: Reading): Value | undefined {
    if (!expression || !namesIn(expression.term).every((name) => this.#canRead(name, reading))) return undefined;
    return attempt(() => celOf(expression, reading.kind, (name, use) => this.read(name, use, reading)));
  }

  /** The fields that a task's form only shows, or else the request and what earlier steps have added to it. */
  pathsShownAt(task: Element): string[] {
    const { shown, form } = this.questionsOf(task);
    const names = shown.length > 0 ? shown : this.#dataAt(task);
    const paths = names.slice(0, MOST_SHOWN).flatMap((name) => {
      if (form.some((field) => field.name === name)) return [];
      const value = attempt(() => this.read(name, "optional", { at: task, presumesInput: true }));
      if (!value) return [];
      return value.cel.startsWith("input") ? member("input", name) : value.cel;
    });
    const usesData = this.setsAny || this.#implied.size > 0;
    return shown.length === 0 && !this.hasStartForm && usesData ? ["input", ...paths] : paths;
  }

  #dataAt(task: Element): string[] {
    const survey = this.#survey;
    const added = [...survey.written.keys()].filter((name) => survey.isData(name) && survey.mayBeSet(name, task));
    const outer = this.#parent ? this.#parent.variables.#survey.startForm.keys() : [];
    return [...new Set([...outer, ...survey.startForm.keys(), ...added])];
  }

  /** Whether a task's form offers the value that its field already has. Nobody is offered another's answer. */
  offersValue(name: string, task: Element): boolean {
    if (this.#parent) this.#seed(name, task);
    return !this.#survey.answers.has(name) && (this.#seeded.has(name) || this.#survey.mayBeSet(name, task));
  }

  isAnswer(name: string): boolean {
    return this.#survey.answers.has(name);
  }

  get hasStartForm(): boolean {
    return this.#survey.startForm.size > 0;
  }

  get setsAny(): boolean {
    return this.#survey.written.size > 0;
  }

  get inputSchema(): JsonObject | undefined {
    const fields = [...this.#survey.startForm.values(), ...this.#implied.values()];
    return fields.length > 0 ? schemaOf(fields) : undefined;
  }

  /** The `set` that gives variables their first values. */
  get firstValues(): JsonObject {
    return Object.fromEntries([...this.#seeded].map((name) => [name, template(optionalMember("input", name))]));
  }
}
