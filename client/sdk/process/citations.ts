/** The node ids that a definition's expressions read, as far as the compiler can see them in literal text. */

type Delimiter =
  | (" " | "\n" | "\t" | "\r" | "." | "," | ":" | "?" | "(" | ")" | "[" | "]" | "{" | "}")
  | ("+" | "-" | "*" | "/" | "%" | "<" | ">" | "=" | "!" | "&" | "|");
type Root = "nodes" | "visits";
type Quote = '"' | "'";

/** The rest of an expression after a string literal that `Close` ends. */
type AfterString<Text, Close extends string> = Text extends `${infer Inside}${Close}${infer Rest}`
  ? Inside extends `${string}\\`
    ? AfterString<Rest, Close>
    : Rest
  : "";

/** A name that is followed by "(" is a method, as in `nodes.size()`. */
type NameAt<Text, Name extends string = ""> = Text extends `${infer Char}${infer Rest}`
  ? Char extends "("
    ? never
    : Char extends Delimiter
      ? Exclude<Name, "">
      : NameAt<Rest, `${Name}${Char}`>
  : Exclude<Name, "">;

type NameAfter<Text> = Text extends `.?${infer Rest}`
  ? NameAt<Rest>
  : Text extends `.${infer Rest}`
    ? NameAt<Rest>
    : Text extends `[${infer Open extends Quote}${infer Rest}`
      ? Rest extends `${infer Name}${Open}${infer After}`
        ? After extends `]${string}`
          ? Name
          : never
        : never
      : never;

/** `Word` is the path that has been read so far. Reading stops short of the compiler's limit on recursion. */
type InExpression<Text, Word extends string = "", Found = never, Read extends 0[] = []> = Read["length"] extends 500
  ? Found
  : Text extends `${infer Char}${infer Rest}`
    ? InExpression<
        Char extends Quote ? AfterString<Rest, Char> : Rest,
        Char extends Exclude<Delimiter, "."> | Quote ? "" : `${Word}${Char}`,
        Found | (Word extends Root ? NameAfter<Text> : never),
        [...Read, 0]
      >
    : Found;

type InBare<Text> = Text extends `${string}${Root}${string}` ? InExpression<Text> : never;

type InTemplate<Text, Found = never> = Text extends `${string}{{${infer Expression}}}${infer Rest}`
  ? InTemplate<Rest, Found | InBare<Expression>>
  : Found;

type BareKey = "when" | "check" | "that" | "match" | "reads" | "show" | "shared" | "attach";
/** These hold the author's own keys, which mean nothing to the engine. */
type DataKey = "args" | "input" | "set" | "result" | "defaults" | "bind" | "value" | "fallback";
type NamingKey = "decisions" | "branches" | "rooms";
type PlainKey = "system" | "output" | "form" | "fields" | "purpose";
type Place = "keys" | "names" | "bare" | "data";

type Under<Value, Key, Outer extends Place> = Outer extends "data"
  ? Cited<Value, "data">
  : Outer extends "names"
    ? Cited<Value, "keys">
    : Key extends PlainKey
      ? never
      : Key extends DataKey
        ? Cited<Value, "data">
        : Key extends "forEach" | "key"
          ? Cited<Value, Value extends string ? "bare" : "data">
          : Cited<Value, Key extends BareKey ? "bare" : Key extends NamingKey ? "names" : "keys">;

type Cited<T, Here extends Place> = string extends T
  ? never
  : T extends `${string}{{${string}`
    ? InTemplate<T>
    : T extends string
      ? Here extends "bare"
        ? InBare<T>
        : never
      : T extends readonly (infer Item)[]
        ? Cited<Item, Here>
        : T extends object
          ? { [Key in keyof T]-?: Under<T[Key], Key, Here> }[keyof T]
          : never;

export type CitedIds<D> =
  | (D extends { nodes: infer Nodes } ? Cited<Nodes, "names"> : never)
  | (D extends { onError: infer Route } ? Cited<Route, "keys"> : never);
