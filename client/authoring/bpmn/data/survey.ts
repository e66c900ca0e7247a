/** What a process's elements say about its variables: which the start gives, and which steps set them. */
import type { Kind } from "../expressions/cel.ts";
import type { Ledger } from "../reading/ledger.ts";
import { type Element, is } from "../reading/model.ts";
import { slug } from "../reading/names.ts";
import { elementsFrom, type Scope } from "../reading/scope.ts";
import { type Field, fieldsOf } from "./forms.ts";
import { fieldFor, type Questions, type Test, testsAfter } from "./questions.ts";
import { isPersonsTask, mayWriteAnything, namesChosenBy, namesWrittenBy } from "./writers.ts";

export const ENGINES_OWN = /^(execution|task|authenticatedUserId|loopCounter|nrOf\w*Instances)$/;

function byName(elements: Element[], namesOf: (element: Element) => string[]): Map<string, Element[]> {
  const groups = new Map<string, Element[]>();
  for (const element of elements)
    for (const name of new Set(namesOf(element))) if (!groups.get(name)?.push(element)) groups.set(name, [element]);
  return groups;
}

export class Survey {
  readonly startForm: Map<string, Field>;
  readonly questions: Map<Element, Questions> = new Map();
  /** The variables that steps of the definition `set`. */
  readonly written: Map<string, { kind: Kind | undefined; by: Set<Element> }> = new Map();
  /** Those that a person gives and a gateway then chooses by. They never have a value from anywhere else. */
  readonly answers: Map<string, Field> = new Map();
  /** Numbers that are asked for only because they are tested. They may well have come with the start. */
  readonly amounts: Set<string> = new Set();
  /** The elements before which a person or code may have set any variable. */
  readonly afterWork: Set<Element>;
  readonly #scope: Scope;
  readonly #outer: Survey | undefined;
  readonly #initiators: string[];
  /** Tested before anything can have set them, so the start gives them. */
  readonly #given: Set<string>;
  readonly #lostWriters: Map<string, Element[]>;
  readonly #choosers: Map<string, Element[]>;
  readonly #reaches = new Map<string, Set<Element>>();

  /** `results` has the variables that each decision table sets. `outer` is that of a subprocess's parent. */
  constructor(scope: Scope, ledger: Ledger, results: Map<Element, Field[]>, outer?: Survey) {
    [this.#scope, this.#outer] = [scope, outer];
    const starts = scope.starts.filter((start) => is(start, "StartEvent"));
    this.#initiators = starts.map((start) => ledger.setting(start, "initiator"));
    const startFields = starts.flatMap((start) => fieldsOf(start, ledger)).filter(({ isWritable }) => isWritable);
    const isOneForm = starts.length === 1;
    this.startForm = new Map(startFields.map((one) => [one.name, { ...one, isRequired: one.isRequired && isOneForm }]));

    const elements = [...scope.nodes, ...[...scope.outgoing.values()].flat()].filter((one) => !results.has(one));
    this.#lostWriters = byName(elements, (element) => namesWrittenBy(element, ledger));
    this.#choosers = byName(scope.nodes, namesChosenBy);
    const forms = new Map(scope.nodes.filter(isPersonsTask).map((task) => [task, fieldsOf(task, ledger)]));
    const coded = elements.filter((element) => mayWriteAnything(element, ledger));
    this.afterWork = elementsFrom([...coded, ...forms.keys()], scope);
    const plainStarts = starts.filter((start) => !mayWriteAnything(start, ledger));
    this.#given = new Set(plainStarts.flatMap((start) => [...testsAfter(start, scope).keys()]));

    for (const [table, fields] of results) this.#noteWrites(table, fields);
    const tests = new Map([...forms.keys()].map((task) => [task, testsAfter(task, scope)]));
    for (const [task, fields] of forms) this.#readForm(task, fields, tests.get(task));
    const afterCode = new Set([...coded, ...elementsFrom(coded, scope)]);
    const missing = [...tests].flatMap(([task, tested]) =>
      [...tested].flatMap(([name, test]) => {
        const field = forms.get(task)?.some((one) => one.name === name)
          ? undefined
          : this.#fieldToAsk(task, name, test);
        // A number that code may have computed is not a person's to give.
        return field && (test.values || !afterCode.has(task)) ? { task, field, isAnswer: Boolean(test.values) } : [];
      }),
    );
    for (const { task, field, isAnswer } of missing) {
      this.#ask(task, field, isAnswer);
      if (!isAnswer) this.amounts.add(field.name);
      ledger.list(task, `it asks for ${field.name}, which is tested next and is in no form of this task`);
    }
  }

  #noteWrites(element: Element, fields: Field[]): void {
    for (const { name, kind } of fields) {
      const known = this.written.get(name) ?? { kind: (this.startForm.get(name) ?? { kind }).kind, by: new Set() };
      this.written.set(name, { kind: known.kind === kind ? kind : undefined, by: known.by.add(element) });
    }
  }

  #ask(task: Element, field: Field, isAnswer: boolean): void {
    const questions = this.questions.get(task);
    if (questions && isAnswer && !questions.verdict && field.options.length > 1) questions.verdict = field;
    else questions?.form.push(field);
    if (isAnswer && !this.answers.has(field.name)) this.answers.set(field.name, field);
    this.#noteWrites(task, [field]);
  }

  #readForm(task: Element, fields: Field[], tests: Map<string, Test> | undefined): void {
    const shown = fields.flatMap(({ name, isWritable }) => (isWritable ? [] : name));
    this.questions.set(task, { verdict: undefined, form: [], shown });
    for (const field of fields) {
      const isAnswer = tests?.get(field.name)?.values !== undefined && !this.#isFromStart(field.name);
      if (field.isWritable && !this.isInitiator(field.name)) this.#ask(task, field, isAnswer);
    }
  }

  #fieldToAsk(task: Element, name: string, test: Test): Field | undefined {
    if (ENGINES_OWN.test(name) || this.isData(name) || this.#lostWriters.get(name)?.includes(task)) return undefined;
    return this.answers.get(name) ?? fieldFor(name, test);
  }

  #isFromStart(name: string): boolean {
    return this.startForm.has(name) || this.#given.has(name) || this.isInitiator(name);
  }

  isInitiator(name: string): boolean {
    if (this.#initiators.includes(name) || this.#outer?.isInitiator(name)) return true;
    return /^(initiator|INITIATOR)$/.test(name) && !this.startForm.has(name);
  }

  /** Whether the start, a table or a form gives it, other than as somebody's answer. */
  isData(name: string): boolean {
    const isSet = this.written.has(name) && !this.answers.has(name);
    return this.#isFromStart(name) || isSet || this.#outer?.isData(name) === true;
  }

  #reach(key: string, origins: Element[], stops: Element[] = []): Set<Element> {
    const reach = this.#reaches.get(key) ?? elementsFrom(origins, this.#scope, new Set(stops));
    this.#reaches.set(key, reach);
    return reach;
  }

  #settersOf(name: string): Element[] {
    return [...(this.written.get(name)?.by ?? [])];
  }

  /** Whether `at` can be reached with no step having set the variable. */
  mayBeUnset(name: string, at: Element): boolean {
    const { starts } = this.#scope;
    return starts.includes(at) || this.#reach(`unset ${name}`, starts, this.#settersOf(name)).has(at);
  }

  mayBeSet(name: string, at: Element): boolean {
    return this.#reach(`set ${name}`, this.#settersOf(name)).has(at);
  }

  /** Whether its value at `at` may be that of a script, a mapping or a subprocess, which no `set` stands for. */
  mayBeLost(name: string, at: Element): boolean {
    const writers = this.#lostWriters.get(name) ?? [];
    const setters = this.#settersOf(name).filter((setter) => !writers.includes(setter));
    return this.#reach(`lost ${name}`, writers, setters).has(at);
  }

  /** Whether an earlier step says by its name that it chooses this, as "Assign approver" does. */
  mayBeChosen(name: string, at: Element): boolean {
    const [word = ""] = slug(name).split("_");
    return this.#reach(`chosen ${word}`, this.#choosers.get(word) ?? []).has(at);
  }
}
