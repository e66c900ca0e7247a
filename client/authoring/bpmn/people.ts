/** Who does a task, alone or in a vote. */
import type { JsonObject } from "../../../workflows/contract/json.ts";
import { blank } from "../../../workflows/definition/common/blank.ts";
import type { Context } from "./context.ts";
import { STARTER } from "./data/variables.ts";
import { template, type Value } from "./expressions/cel.ts";
import { isExpression, parseExpression } from "./expressions/parse.ts";
import { type Literal, namesIn, type Term } from "./expressions/syntax.ts";
import { collectionOf, itemNameOf } from "./lists.ts";
import { type Element, is, nameOf } from "./reading/model.ts";
import { oneLine, slug } from "./reading/names.ts";

/** Variables that say by their name that they hold whoever asked. */
const REQUESTER =
  /^(applicant|apply_?user|employee|initiator|request[eo]r|start_?user|starter|submitter|申请人|发起人)(_?(id|name))?$/i;
const FILING = /^(submit|apply|fill|file|create|enter)\b|提交|填写|创建|发起/i;
const APPROVING = /approv|review|verif|authori[sz]|audit|sign.?off|审|批|核|签/i;
/** Commas inside an expression do not part a list. */
const ENTRY = /(?:[$#]\{[^{}]*\}|[^,])+/g;

interface Named {
  seat: string;
  /** The variables that it is read from. */
  variables?: string[];
  /** It is the list of a multi-instance task. */
  isEach?: boolean;
}

function unknown(text: string): Named[] {
  return [{ seat: blank(`who this stands for: ${oneLine(text)}`) }];
}

function role(name: string): string[] {
  return slug(name) ? [`role:${slug(name)}`] : [];
}

function literalsIn(term: Term): Literal[] | undefined {
  const items = term.op === "list" ? term.args : [term];
  const values = items.flatMap((item) => (item.op === "value" && item.value !== null ? item.value : []));
  return values.length === items.length ? values : undefined;
}

function computed(text: string, prefix: string, task: Element, context: Context): Named[] {
  const expression = parseExpression(text);
  if (!expression) return unknown(text);
  const fixed = literalsIn(expression.term);
  if (fixed)
    return fixed.flatMap((one) =>
      isExpression(String(one)) ? unknown(text) : entries(String(one), prefix, task, context),
    );
  const item = itemNameOf(task, context);
  const isEach = namesIn(expression.term).includes(item);
  const collection = isEach ? collectionOf(task, context) : undefined;
  const reading = { at: task, presumesInput: true };
  const list = context.variables.translate(collection?.expression, { ...reading, kind: "array" });
  if (collection && !list) return [{ seat: blank(`the people in: ${collection.text}`), isEach }];
  const locals = new Map<string, Value>(isEach ? [[item, { cel: "one" }]] : []);
  const who = context.variables.translate(expression, { ...reading, locals });
  if (!who) return unknown(text);
  if (who.cel === STARTER && !prefix) return [{ seat: template(STARTER) }];
  let cel = who.cel;
  if (list) cel = cel === "one" ? list.cel : `${list.looseness ? `(${list.cel})` : list.cel}.map(one, ${cel})`;
  // A variable may hold one group or several.
  if (prefix) cel = `[${cel}].flatten().map(group, "${prefix}" + string(group))`;
  return [{ seat: template(cel), variables: namesIn((collection?.expression ?? expression).term), isEach }];
}

function entries(text: string, prefix: string, task: Element, context: Context): Named[] {
  return (text.startsWith("=") ? [text] : (text.match(ENTRY) ?? [])).flatMap((entry) => {
    if (entry.trim() === "$INITIATOR") return { seat: template(STARTER) };
    if (isExpression(entry)) return computed(entry, prefix, task, context);
    if (/[{}()]|^\s*\$/.test(entry)) return unknown(entry);
    return oneLine(entry) ? { seat: prefix + oneLine(entry) } : [];
  });
}

/** The engines write `user(ann), group(sales)`. A bare name is a group for a potential owner, and else a user. */
function performers(performer: Element, task: Element, context: Context): Named[] {
  const text = performer.resourceAssignmentExpression?.expression?.body?.trim();
  if (!text) return role(nameOf(performer.resourceRef)).map((seat) => ({ seat }));
  if (!is(performer, "HumanPerformer")) return unknown(text);
  return (text.match(ENTRY) ?? []).flatMap((entry) => {
    const [, kind, inner = entry.trim()] = /^\s*(user|group)\((.*)\)\s*$/.exec(entry) ?? [];
    if (!kind && !isExpression(inner) && /\s/.test(inner)) return unknown(entry);
    const isGroup = kind ? kind === "group" : is(performer, "PotentialOwner");
    return entries(inner, isGroup ? "role:" : "", task, context);
  });
}

/** The people that the task itself names, in an engine's extension or as BPMN's performers. */
function namedBy(task: Element, context: Context): Named[] {
  const setting = (key: string, prefix: string = ""): Named[] =>
    entries(context.ledger.setting(task, key, `assignmentDefinition.${key}`), prefix, task, context);
  const assignee = setting("assignee");
  if (assignee.length > 0) return assignee;
  const candidates = [...setting("candidateUsers"), ...setting("candidateGroups", "role:")];
  if (candidates.length > 0) return candidates;
  return (task.resources ?? []).flatMap((performer) => performers(performer, task, context));
}

export function soundsLikeApproval(task: Element | undefined): boolean {
  return APPROVING.test(nameOf(task));
}

/** A task that names the starter lets them settle it, so they must not get there by typing their own id. */
function exclusionFor(named: Named[], task: Element, { ledger }: Context): JsonObject {
  const names = named.flatMap(({ variables = [] }) => variables);
  const isOwn = names.every((name) => REQUESTER.test(name)) || FILING.test(nameOf(task));
  if (names.length === 0 || (isOwn && !soundsLikeApproval(task))) return {};
  ledger.list(
    task,
    `whoever gives ${names.join(" and ")} chooses who does it, and the starter is excluded. A role or person() is safer`,
  );
  return { exclude: template(STARTER) };
}

export interface Staffing {
  keys: JsonObject;
  /** The lane, if that is what says who does it. A lane also holds what is inside its subprocesses. */
  lane?: Element;
  /** The assignees are the items of its multi-instance list. */
  isEach?: boolean;
}

/** Undefined if neither the model nor the importer's caller says who does the task. */
export function staffingOf(task: Element, context: Context): Staffing | undefined {
  const named = namedBy(task, context);
  if (named.length > 0) {
    const assignees = [...new Set(named.map(({ seat }) => seat))];
    return { keys: { assignees, ...exclusionFor(named, task, context) }, isEach: named.some(({ isEach }) => isEach) };
  }
  for (let holder: Element | undefined = task; holder; holder = holder.$parent) {
    const lane = context.lanes.get(holder);
    if (lane && slug(nameOf(lane))) return { keys: { assignees: role(nameOf(lane)) }, lane };
  }
  return context.assignees === undefined ? undefined : { keys: { assignees: [context.assignees] } };
}
