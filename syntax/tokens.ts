import { SqlError } from "./connection";

/**
 * | Kind | Written | `value` |
 * |---|---|---|
 * | word | `select`, `system$wait` | In upper case |
 * | quoted | `"Net Price"` | The name |
 * | string | `'it''s'`, `$$raw$$` | The text, with escapes resolved |
 * | number | `1.5e3` | As written |
 * | binary | `X'00FF'` | The hex digits |
 * | dollar | `$1`, `$name` | What follows the sign, in upper case |
 * | location | `@stage/path`, `file:///tmp/a.csv` | As written |
 * | symbol | `(`, `::`, `=>` | As written |
 * | end | | Empty |
 */
export type TokenKind = "word" | "quoted" | "string" | "number" | "binary" | "dollar" | "location" | "symbol" | "end";

export interface Token {
  readonly kind: TokenKind;
  readonly value: string;
  /** Offsets into the text; `end` is exclusive. */
  readonly start: number;
  readonly end: number;
}

export class SqlSyntaxError extends SqlError {
  /** Counted from 1. */
  readonly line: number;
  /** Counted from 0, as Snowflake does. */
  readonly position: number;

  constructor(
    text: string,
    readonly offset: number,
    readonly problem: string,
  ) {
    const { line, position } = locate(text, offset);
    super(`SQL compilation error:\nsyntax error line ${line} at position ${position} ${problem}`);
    this.line = line;
    this.position = position;
  }
}

export function locate(text: string, offset: number): { line: number; position: number } {
  const before = text.slice(0, offset);
  return { line: before.split("\n").length, position: offset - before.lastIndexOf("\n") - 1 };
}

const LONGEST_NAME = 255;
const BLANK = /(?:\s+|(?:--|\/\/)[^\n\r]*|\/\*[^]*?\*\/)+/y;
const WORD = /[A-Za-z_][A-Za-z0-9_$]*/y;
const NUMBER = /(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?/y;
const DOLLAR = /\$(?:\d+|[A-Za-z_][A-Za-z0-9_$]*)/y;
const LOCATION = /@(?:"[^"]*"|[^\s;,()'"])+|file:\/\/[^\s;]+/iy;
const SYMBOL = /::|:=|=>|->>|->|<=|>=|<>|!=|\|\||[-+*/%=<>(),.;:[\]{}?]/y;
const ESCAPE = /''|\\(?:[0-3][0-7]{2}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[^])/g;
const CONTROLS: Readonly<Record<string, string>> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", 0: "\0" };

/** The tokens of a text, without comments. The last one is always `end`. */
export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  let offset = 0;
  for (;;) {
    offset += match(BLANK, text, offset)?.length ?? 0;
    if (offset >= text.length) break;
    const token = readToken(text, offset);
    tokens.push(token);
    offset = token.end;
  }
  tokens.push({ kind: "end", value: "", start: text.length, end: text.length });
  return tokens;
}

function readToken(text: string, start: number): Token {
  const first = text.charAt(start);
  if (first === "'") return readString(text, start);
  if (first === '"') return readQuotedName(text, start);
  if (first === "$" && text[start + 1] === "$") return readRawString(text, start);
  if ((first === "X" || first === "x") && text[start + 1] === "'") return readBinary(text, start);
  if (first === "/" && text[start + 1] === "*") throw new SqlSyntaxError(text, start, "unterminated comment.");

  const token = (kind: TokenKind, written: string, value = written): Token => {
    return { kind, value, start, end: start + written.length };
  };
  const location = "@fF".includes(first) && match(LOCATION, text, start);
  if (location) return token("location", location);
  const word = match(WORD, text, start);
  if (word) return token("word", word, checkedName(word.toUpperCase(), text, start));
  const number = match(NUMBER, text, start);
  if (number) return token("number", number);
  const symbol = match(SYMBOL, text, start);
  if (symbol) return token("symbol", symbol);
  const dollar = match(DOLLAR, text, start);
  if (dollar) return token("dollar", dollar, dollar.slice(1).toUpperCase());
  throw new SqlSyntaxError(text, start, `unexpected '${String.fromCodePoint(text.codePointAt(start) ?? 0)}'.`);
}

function match(pattern: RegExp, text: string, offset: number): string | undefined {
  pattern.lastIndex = offset;
  return pattern.test(text) ? text.slice(offset, pattern.lastIndex) : undefined;
}

function readString(text: string, start: number): Token {
  for (let offset = start + 1; offset < text.length; offset++) {
    const character = text[offset];
    if (character === "\\" || (character === "'" && text[offset + 1] === "'")) offset++;
    else if (character === "'") {
      return { kind: "string", value: text.slice(start + 1, offset).replace(ESCAPE, unescape), start, end: offset + 1 };
    }
  }
  throw new SqlSyntaxError(text, start, "unterminated string.");
}

function unescape(sequence: string): string {
  if (sequence === "''") return "'";
  const body = sequence.slice(1);
  if (body.length === 1) return CONTROLS[body] ?? body;
  return String.fromCharCode(/^\d/.test(body) ? parseInt(body, 8) : parseInt(body.slice(1), 16));
}

function readRawString(text: string, start: number): Token {
  const close = text.indexOf("$$", start + 2);
  if (close < 0) throw new SqlSyntaxError(text, start, "unterminated $$ string.");
  return { kind: "string", value: text.slice(start + 2, close), start, end: close + 2 };
}

function readQuotedName(text: string, start: number): Token {
  let close = text.indexOf('"', start + 1);
  while (close >= 0 && text[close + 1] === '"') close = text.indexOf('"', close + 2);
  if (close < 0) throw new SqlSyntaxError(text, start, "unterminated quoted name.");
  const name = text.slice(start + 1, close).replaceAll('""', '"');
  return { kind: "quoted", value: checkedName(name, text, start), start, end: close + 1 };
}

function readBinary(text: string, start: number): Token {
  const { value, end } = readString(text, start + 1);
  if (!/^(?:[0-9a-f]{2})*$/i.test(value)) throw new SqlSyntaxError(text, start, `invalid binary literal X'${value}'.`);
  return { kind: "binary", value, start, end };
}

function checkedName(name: string, text: string, start: number): string {
  if (name.length <= LONGEST_NAME || [...name].length <= LONGEST_NAME) return name;
  throw new SqlSyntaxError(text, start, `a name can have at most ${LONGEST_NAME} characters.`);
}
