/** JUEL, the `${...}` of Activiti, Flowable and Camunda 7. It is JavaScript's syntax, with words for the operators too. */
import jsep from "jsep";
import {
  ARITHMETIC,
  apply,
  COMPARISONS,
  fieldOf,
  giveUp,
  literal,
  negative,
  numberOf,
  type Operator,
  type Term,
} from "./syntax.ts";

const WORDS = { or: "||", and: "&&", eq: "==", ne: "!=", lt: "<", le: "<=", gt: ">", ge: ">=", div: "/", mod: "%" };
const BINARY = new Map<string, Operator>([
  ...([...COMPARISONS, ...ARITHMETIC, "&&", "||"] as const).map((sign): [string, Operator] => [sign, sign]),
  ...(Object.entries(WORDS) as [string, Operator][]),
]);
for (const [word, sign] of Object.entries(WORDS)) jsep.addBinaryOp(word, jsep.binary_ops[sign] ?? 0);
for (const word of ["not", "empty"]) jsep.addUnaryOp(word);

const EMBEDDED = /[$#]\{((?:'[^']*'|"[^"]*"|[^'"{}])*)\}/;

function callOf({ callee, arguments: given }: jsep.CallExpression): Term {
  const { type, object, property, computed } = callee as jsep.MemberExpression;
  if (type !== "MemberExpression" || computed) giveUp();
  const [subject, [first, ...more]] = [termOf(object), given.map(termOf)];
  if (more.length > 0) giveUp();
  if (property.name === "equals" && first) return apply("==", subject, first);
  if ((property.name === "size" || property.name === "length") && !first) return apply("size", subject);
  if (property.name === "isEmpty" && !first) return apply("empty", subject);
  const isLookUp = property.name === "getVariable" && object.name === "execution";
  return isLookUp && first?.op === "value" ? { op: "name", name: String(first.value), fields: [] } : giveUp();
}

function termOf(expression: jsep.Expression): Term {
  const node = expression as jsep.CoreExpression;
  switch (node.type) {
    case "Literal":
      if (node.value instanceof RegExp) giveUp();
      return typeof node.value === "number" ? numberOf(node.raw) : literal(node.value);
    case "Identifier":
      return { op: "name", name: node.name, fields: [] };
    case "MemberExpression": {
      const field = node.computed ? node.property.value : node.property.name;
      return typeof field === "string" ? fieldOf(termOf(node.object), field) : giveUp();
    }
    case "UnaryExpression":
      if (node.operator === "-") return negative(termOf(node.argument));
      if (node.operator === "empty") return apply("empty", termOf(node.argument));
      return ["!", "not"].includes(node.operator) ? apply("!", termOf(node.argument)) : giveUp();
    case "BinaryExpression":
      return apply(BINARY.get(node.operator) ?? giveUp(), termOf(node.left), termOf(node.right));
    case "ConditionalExpression":
      return apply("if", ...[node.test, node.consequent, node.alternate].map(termOf));
    case "CallExpression":
      return callOf(node);
    default:
      return giveUp();
  }
}

function parsed(source: string): jsep.Expression {
  try {
    return jsep(source);
  } catch {
    return giveUp();
  }
}

/** Text with one or more `${...}` in it. */
export function parseJuel(text: string): Term {
  const parts = text.split(EMBEDDED).flatMap((part, at) => {
    if (at % 2 === 1) return termOf(parsed(part));
    return /[{}\\]/.test(part) ? giveUp() : part ? literal(part) : [];
  });
  return parts.length === 1 && parts[0] ? parts[0] : apply("text", ...parts);
}
