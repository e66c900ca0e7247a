/** FEEL, the expressions of Camunda 8 and of DMN. */
import { parser } from "@bpmn-io/lezer-feel";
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

type SyntaxNode = ReturnType<typeof parser.parse>["topNode"];

interface Part {
  type: string;
  text: string;
  parts: Part[];
}

const FUNCTIONS = new Map<string, (args: Term[]) => Term | undefined>([
  ["not", (args) => (args.length === 1 ? apply("!", ...args) : undefined)],
  ["count", (args) => (args.length === 1 ? apply("size", ...args) : undefined)],
  ["string length", (args) => (args.length === 1 ? apply("size", ...args) : undefined)],
  ["list contains", (args) => (args.length === 2 ? apply("in", ...args.toReversed()) : undefined)],
]);

function partOf(node: SyntaxNode, source: string): Part {
  if (node.type.isError) giveUp();
  const parts: Part[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) parts.push(partOf(child, source));
  return { type: node.name, text: source.slice(node.from, node.to), parts };
}

function operatorOf(sign: string = ""): Operator {
  return [...COMPARISONS, ...ARITHMETIC].find((one) => one === (sign === "=" ? "==" : sign)) ?? giveUp();
}

function stringOf(text: string): Term {
  try {
    return literal(JSON.parse(text) as string);
  } catch {
    return giveUp();
  }
}

/** What follows `in`: a value, a list, a range, or a comparison without its left side. */
function testOf(subject: Term, { type, parts }: Part): Term {
  const [first = giveUp(), second, , high, close] = parts;
  if (type === "PositiveUnaryTests")
    return parts.map((part) => testOf(subject, part)).reduce((all, one) => apply("||", all, one));
  if (type === "Interval") {
    const above = apply(first.text === "[" ? ">=" : ">", subject, termOf(second));
    return apply("&&", above, apply(close?.text === "]" ? "<=" : "<", subject, termOf(high)));
  }
  if (first.type === "CompareOp") return apply(operatorOf(first.text), subject, termOf(second));
  if (["SimplePositiveUnaryTest", "Interval"].includes(first.type)) return testOf(subject, first);
  const value = termOf(first);
  if (value.op === "list") return apply("in", subject, value);
  // A variable may hold one value or a list, and FEEL takes both.
  return value.op === "value" ? apply("==", subject, value) : giveUp();
}

function comparisonOf([left, sign, right, fourth, fifth]: Part[]): Term {
  const subject = termOf(left);
  if (sign?.type === "between")
    return apply("&&", apply(">=", subject, termOf(right)), apply("<=", subject, termOf(fifth)));
  if (sign?.type === "in") return testOf(subject, (right?.type === "(" ? fourth : right) ?? giveUp());
  return apply(operatorOf(sign?.text), subject, termOf(right));
}

function termOf(part: Part | undefined): Term {
  const { type, text, parts } = part ?? giveUp();
  const [first, second, third] = parts;
  switch (type) {
    case "null":
      return literal(null);
    case "BooleanLiteral":
      return literal(text === "true");
    case "NumericLiteral":
      return text.startsWith("-") ? negative(numberOf(text.slice(1).trim())) : numberOf(text);
    case "StringLiteral":
      return stringOf(text);
    case "VariableName":
      return { op: "name", name: text, fields: [] };
    case "PathExpression":
      return fieldOf(termOf(first), third?.text ?? giveUp());
    case "ParenthesizedExpression":
      return termOf(second);
    case "List":
      return apply("list", ...parts.slice(1, -1).map(termOf));
    case "Conjunction":
    case "Disjunction":
      return apply(type === "Conjunction" ? "&&" : "||", termOf(first), termOf(third));
    case "Comparison":
      return comparisonOf(parts);
    case "ArithmeticExpression":
      if (first?.type === "ArithOp") return first.text === "-" ? negative(termOf(second)) : giveUp();
      return apply(operatorOf(second?.text), termOf(first), termOf(third));
    case "IfExpression":
      return apply("if", termOf(second), termOf(parts[3]), termOf(parts[5]));
    case "FunctionInvocation":
      if (third?.type !== "PositionalParameters") giveUp();
      return FUNCTIONS.get(first?.text ?? "")?.(third.parts.map(termOf)) ?? giveUp();
    default:
      return giveUp();
  }
}

export function parseFeel(source: string): Term {
  const { parts } = partOf(parser.parse(source).topNode, source);
  return parts.length === 1 ? termOf(parts[0]) : giveUp();
}
