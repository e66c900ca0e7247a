/**
 * Where each of a process's variables is found: in `input`, in `vars`, or nowhere that the importer can tell. A variable
 * that code may have set is never read from `input`, or the requester could supply `approved` themselves.
 */
import type { JsonObject } from "../../../../workflows/contract/json.ts";
import { reachable } from "../../../../workflows/definition/checker/reach.ts";
import { celOf, type Kind, member, optionalMember, template, type Use, type Value } from "../expressions/cel.ts";
import { parseExpression } from "../expressions/parse.ts";
import { attempt, type Expression, giveUp, namesIn } from "../expressions/syntax.ts";
import type { Ledger } from "../ledger.ts";
import { type Element, is } from "../model.ts";
import { slug } from "../names.ts";
import { elementsAfter, type Scope } from "../scope.ts";
import { type Field, fieldsOf, impliedField, isVariableName, schemaOf } from "./forms.ts";
import { fieldFor, type Questions, testsAfter } from "./questions.ts";
import { isPersonsTask, mayWriteAnything, namesChosenBy, namesWrittenBy } from "./writers.ts";

export const STARTER = "instance.startedBy";
const ENGINES_OWN = /^(execution|task|authenticatedUserId|loopCounter|nrOf\w*Instances)$/;

export interface Reading {
  /** The element that reads. */
  at: Element;
  kind?: Kind | undefined;
  /** For people, times and keys, which a start usually gives. Unless something names it as its target, it is `input`'s. */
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
  readonly #scope: Scope;
  readonly #ledger: Ledger;
  readonly #parent: Parent | undefined;
  readonly #initiators: string[];
  readonly #startForm: Map<string, Field>;
  /** What is read from `input` and is in no start form. */
  readonly #implied = new Map<string, Field>();
  readonly #questions = new Map<Element, Questions>();
  /** The variables that steps `set`. */
  readonly #written = new Map<string, { kind: Kind | undefined; by: Set<Element> }>();
  /** The written variables that begin with a value from `input`. */
  readonly #seeded = new Set<string>();
  /** Tested before anything can have set them, so the start gives them. */
  readonly #given: Set<string>;
  readonly #afterUnknown: Set<Element>;
  readonly #lostWriters = new Map<string, Element[]>();
  readonly #reaches = new Map<string, Set<Element>>();

  /** `results` has the variables that each decision table sets. */
  constructor(scope: Scope, ledger: Ledger, results: Map<Element, Field[]>, parent?: Parent) {
    [this.#scope, this.#ledger, this.#parent] = [scope, ledger, parent];
    const starts = scope.starts.filter((start) => is(start, "StartEvent"));
    this.#initiators = starts.map((start) => ledger.setting(start, "initiator"));
    const startFields = starts.flatMap((start) => fieldsOf(start, ledger)).filter(({ isWritable }) => isWritable);
    const isOneForm = starts.length === 1;
    this.#startForm = new Map(
      startFields.map((one) => [one.name, { ...one, isRequired: one.isRequired && isOneForm }]),
    );

    const elements = [...scope.nodes, ...[...scope.outgoing.values()].flat()].filter((one) => !results.has(one));
    for (const element of elements) {
      for (const name of new Set(namesWrittenBy(element, ledger)))
        if (!this.#lostWriters.get(name)?.push(element)) this.#lostWriters.set(name, [element]);
    }
    const forms = new Map(scope.nodes.filter(isPersonsTask).map((task) => [task, fieldsOf(task, ledger)]));
    const coded = elements.filter((element) => mayWriteAnything(element, ledger));
    const formless = [...forms].flatMap(([task, fields]) => (fields.length === 0 ? task : []));
    this.#afterUnknown = this.#after([...coded, ...formless]);
    const early = elements.filter((element) => !this.#afterUnknown.has(element));
    const tests = early.flatMap(({ conditionExpression }) => parseExpression(conditionExpression?.body) ?? []);
    this.#given = new Set(starts.flatMap((start) => [...testsAfter(start, scope).keys()]));
    for (const [element, fields] of [...forms, ...results]) this.#noteWrites(element, fields);
    const named = new Set(tests.flatMap(({ term }) => namesIn(term)));
    for (const name of this.#given) if (!named.has(name)) this.#given.delete(name);
    this.#askPeople(forms, this.#after(coded));
  }

  #after(elements: Element[], stopsAt?: Set<Element>): Set<Element> {
    return reachable(elements, (element) => (stopsAt?.has(element) ? [] : elementsAfter(element, this.#scope)));
  }

  #noteWrites(element: Element, fields: Field[]): void {
    for (const { name, kind, isWritable } of fields) {
      if (!isWritable || this.#isInitiator(name)) continue;
      const known = this.#written.get(name) ?? { kind: (this.#startForm.get(name) ?? { kind }).kind, by: new Set() };
      this.#written.set(name, { kind: known.kind === kind ? kind : undefined, by: known.by.add(element) });
      if (this.#startForm.has(name)) this.#seeded.add(name);
    }
  }

  #isInitiator(name: string): boolean {
    if (this.#initiators.includes(name)) return true;
    return this.#parent ? this.#parent.variables.#isInitiator(name) : false;
  }

  /** Whether the start gives it, or a form other than as somebody's decision. */
  #isRequestData(name: string): boolean {
    if (this.#startForm.has(name) || this.#given.has(name) || this.#isInitiator(name)) return true;
    const isInForm = [...this.#questions.values()].some(({ form }) => form.some((field) => field.name === name));
    return isInForm || (this.#parent ? this.#parent.variables.#isRequestData(name) : false);
  }

  #askPeople(forms: Map<Element, Field[]>, afterCode: Set<Element>): void {
    const tests = new Map([...forms.keys()].map((task) => [task, testsAfter(task, this.#scope)]));
    for (const [task, fields] of forms) {
      const own = fields.filter(({ name, isWritable }) => isWritable && !this.#isInitiator(name));
      const verdict = own.find(
        ({ name, options }) => options.length > 1 && tests.get(task)?.get(name)?.values && !this.#startForm.has(name),
      );
      const shown = fields.flatMap(({ name, isWritable }) => (isWritable ? [] : name));
      this.#questions.set(task, { verdict, form: own.filter((field) => field !== verdict), shown });
    }
    const verdicts = new Map(
      [...this.#questions.values()].flatMap(({ verdict }) => (verdict ? [[verdict.name, verdict]] : [])),
    );
    const asked = [...tests].flatMap(([task, tested]) =>
      [...tested].flatMap(([name, test]) => {
        const isSettled = this.#written.has(name) && !verdicts.has(name);
        const isOwn =
          forms.get(task)?.some((field) => field.name === name) || this.#lostWriters.get(name)?.includes(task);
        const field = verdicts.get(name) ?? fieldFor(name, test);
        if (!field || isSettled || isOwn || ENGINES_OWN.test(name) || this.#isRequestData(name)) return [];
        const isAmount = field.options.length === 0;
        const mayBeComputed = afterCode.has(task) || mayWriteAnything(task, this.#ledger);
        return isAmount && (mayBeComputed || forms.get(task)?.length) ? [] : { task, field };
      }),
    );
    for (const { task, field } of asked) {
      const questions = this.questionsOf(task);
      if (!questions.verdict && field.options.length > 1) questions.verdict = field;
      else questions.form.push(field);
      // An amount may well have come with the start, so the form offers that.
      if (field.options.length === 0 && !this.#parent) this.#seeded.add(field.name);
      this.#noteWrites(task, [field]);
      this.#ledger.list(task, `it asks for ${field.name}, which is tested next and is not in a form of this task`);
    }
  }

  questionsOf(task: Element): Questions {
    return this.#questions.get(task) ?? { verdict: undefined, form: [], shown: [] };
  }

  /** Whether a value can get from one of `from` to `at` with no step setting the variable in between. */
  #lasts(name: string, from: "start" | "lostWriter", at: Element): boolean {
    const key = `${from} ${name}`;
    const origins = from === "start" ? this.#scope.starts : (this.#lostWriters.get(name) ?? []);
    const setters = [...(this.#written.get(name)?.by ?? [])].filter(
      (one) => from === "start" || !origins.includes(one),
    );
    if (!this.#reaches.has(key)) this.#reaches.set(key, this.#after(origins, new Set(setters)));
    return this.#reaches.get(key)?.has(at) || (from === "start" && origins.includes(at));
  }

  #canRead(name: string, { at, presumesInput, locals }: Reading): boolean {
    if (locals?.has(name) || this.#isInitiator(name)) return true;
    if (ENGINES_OWN.test(name) || !isVariableName(name) || this.#lasts(name, "lostWriter", at)) return false;
    const isKnown = this.#written.has(name) || this.#isRequestData(name);
    if (isKnown || !this.#afterUnknown.has(at)) return true;
    const choosers = this.#scope.nodes.filter((node) => namesChosenBy(node).includes(slug(name).split("_")[0] ?? ""));
    return presumesInput === true && !this.#after(choosers).has(at);
  }

  /** Throws `Untranslatable` if it cannot be told where the value comes from. */
  read(name: string, use: Use, reading: Reading): Value {
    if (!this.#canRead(name, reading)) giveUp();
    const local = reading.locals?.get(name);
    if (local) return local;
    if (this.#isInitiator(name)) return { cel: STARTER, kind: "string" };
    const written = this.#written.get(name);
    if (written) {
      const isVerdict = [...this.#questions.values()].some(({ verdict }) => verdict?.name === name);
      if (!isVerdict && this.#startForm.size === 0 && this.#lasts(name, "start", reading.at)) {
        if (!this.#parent || attempt(() => this.#parent?.pass(name, "optional", true))) this.#seeded.add(name);
      }
      return { cel: member("vars", name), kind: written.kind };
    }
    if (this.#parent) return this.#parent.pass(name, use, reading.presumesInput === true);
    const known = this.#startForm.get(name) ?? this.#implied.get(name);
    const isNew = !known || (!this.#startForm.has(name) && !known.kind && use !== "optional");
    const isRequired = known?.isRequired ?? use !== "optional";
    const field = isNew ? impliedField(name, use === "optional" ? undefined : use, { isRequired }) : known;
    if (isNew) this.#implied.set(name, field);
    if (reading.presumesInput && !this.#startForm.has(name) && this.#afterUnknown.has(reading.at))
      this.#ledger.list(reading.at, `${name} is taken from the start's input, though an earlier step may have set it`);
    const isThere = field.isRequired || field.schema.default !== undefined;
    return { cel: (isThere ? member : optionalMember)("input", name), kind: field.kind };
  }

  /** A model's expression in CEL. Undefined if that cannot be done with certainty. */
  translate(expression: Expression | undefined, reading: Reading): Value | undefined {
    if (!expression || !namesIn(expression.term).every((name) => this.#canRead(name, reading))) return undefined;
    return attempt(() => celOf(expression, reading.kind, (name, use) => this.read(name, use, reading)));
  }

  /** What a task shows: the fields that its form shows, or else the request and the other forms. */
  pathsShownAt(task: Element): string[] {
    const { shown, form } = this.questionsOf(task);
    const others = [...this.#questions.values()].flatMap((questions) => questions.form);
    const names = shown.length > 0 ? shown : [...this.#startForm.keys(), ...others.map(({ name }) => name)];
    const paths = [...new Set(names)].flatMap((name) => {
      if (form.some((field) => field.name === name)) return [];
      const value = attempt(() => this.read(name, "optional", { at: task, presumesInput: true }));
      if (!value) return [];
      return value.cel.startsWith("input") ? member("input", name) : value.cel;
    });
    const usesData = this.#written.size > 0 || this.#implied.size > 0;
    return shown.length === 0 && this.#startForm.size === 0 && usesData ? ["input", ...paths] : paths;
  }

  /** Whether a task's field may already have a value, for the form to offer. */
  hasEarlierValue(name: string, task: Element): boolean {
    const setters = [...(this.#written.get(name)?.by ?? [])];
    return this.#seeded.has(name) || this.#after(setters).has(task);
  }

  get hasStartForm(): boolean {
    return this.#startForm.size > 0;
  }

  get setsAny(): boolean {
    return this.#written.size > 0;
  }

  get inputSchema(): JsonObject | undefined {
    const fields = [...this.#startForm.values(), ...this.#implied.values()];
    return fields.length > 0 ? schemaOf(fields) : undefined;
  }

  /** The `set` that gives variables their first values. */
  get firstValues(): JsonObject {
    return Object.fromEntries([...this.#seeded].map((name) => [name, template(optionalMember("input", name))]));
  }
}
