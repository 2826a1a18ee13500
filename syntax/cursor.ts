import type { Expression, Query } from "./ast";
import { type DataType, DataTypeError, parseDataType, TYPE_NAMES } from "./data-types";
import { readExpression, readValue } from "./grammar/expressions";
import { readQuery } from "./grammar/queries";
import { NOT_A_COLUMN, RESERVED } from "./keywords";
import { SqlSyntaxError, type Token, type TokenKind, tokenize } from "./tokens";

const DEEPEST = 400;
const LONGEST_CHAIN = 1000;
const TYPE_SPELLINGS = TYPE_NAMES.map((name) => name.split(" ")).sort((a, b) => b.length - a.length);

/** Walks over the tokens of one text. Keywords are given in upper case, one argument per token: `accept("IF", "EXISTS")`. */
export class Cursor {
  /** The place of the next token. Set it to go back. */
  index = 0;
  private readonly tokens: readonly Token[];
  private depth = 0;
  private placeholders?: ReadonlyMap<Token, number>;

  constructor(readonly text: string) {
    this.tokens = tokenize(text);
  }

  peek(ahead = 0): Token {
    const { length } = this.text;
    return this.tokens[this.index + ahead] ?? { kind: "end", value: "", start: length, end: length };
  }

  next(): Token {
    const token = this.peek();
    if (token.kind !== "end") this.index++;
    return token;
  }

  /** Where the next token starts. */
  get offset(): number {
    return this.peek().start;
  }

  get atEnd(): boolean {
    return this.peek().kind === "end";
  }

  /** The source text from an offset to the end of the last token taken. */
  sliceFrom(offset: number): string {
    return this.text.slice(offset, this.tokens[this.index - 1]?.end ?? offset);
  }

  /** The keyword or symbol that many tokens ahead, or an empty text where something else stands. */
  keyword(ahead = 0): string {
    const { kind, value } = this.peek(ahead);
    return kind === "word" || kind === "symbol" ? value : "";
  }

  /** Whether these keywords or symbols come next. */
  at(...sequence: readonly string[]): boolean {
    for (let ahead = 0; ahead < sequence.length; ahead++) if (this.keyword(ahead) !== sequence[ahead]) return false;
    return true;
  }

  /** Takes all of the sequence, or nothing. */
  accept(...sequence: readonly string[]): boolean {
    if (!this.at(...sequence)) return false;
    this.index += sequence.length;
    return true;
  }

  expect(...sequence: readonly string[]): void {
    for (const keyword of sequence) if (!this.accept(keyword)) throw this.unexpected(keyword);
  }

  /** Takes one of several keywords or symbols. */
  acceptAny<T extends string>(...choices: readonly T[]): T | undefined {
    const keyword = this.keyword();
    const found = choices.find((choice) => choice === keyword);
    if (found) this.index++;
    return found;
  }

  expectAny<T extends string>(...choices: readonly T[]): T {
    const found = this.acceptAny(...choices);
    if (!found) throw this.unexpected(choices.join(" or "));
    return found;
  }

  /** Allows one closing semicolon. */
  expectEnd(): void {
    this.accept(";");
    if (!this.atEnd) throw this.unexpected();
  }

  /** The value of the next token, which must be of this kind. */
  take(kind: TokenKind): string {
    if (this.peek().kind !== kind) throw this.unexpected(`a ${kind}`);
    return this.next().value;
  }

  string(): string {
    return this.take("string");
  }

  integer(): number {
    const sign = this.accept("-") ? -1 : 1;
    if (this.peek().kind !== "number" || !/^\d+$/.test(this.peek().value)) throw this.unexpected("a whole number");
    return sign * Number(this.next().value);
  }

  atIdentifier(ahead = 0): boolean {
    const { kind, value } = this.peek(ahead);
    return kind === "quoted" || (kind === "word" && !RESERVED.has(value));
  }

  /** A name as it is stored. Reserved words are refused. */
  identifier(): string {
    if (!this.atIdentifier()) throw this.unexpected("a name");
    return this.next().value;
  }

  columnName(): string {
    if (NOT_A_COLUMN.has(this.keyword())) throw this.unexpected("a name");
    return this.identifier();
  }

  /** A dotted name. `db..table` means the schema PUBLIC. */
  name(): string[] {
    const parts = [this.identifier()];
    while (this.accept(".")) {
      if (parts.length === 1 && this.accept(".")) parts.push("PUBLIC");
      parts.push(this.identifier());
    }
    return parts;
  }

  dataType(): DataType {
    const first = this.peek();
    const spelling = TYPE_SPELLINGS.find((words) => this.accept(...words));
    if (!spelling) throw this.error(`unsupported data type '${this.text.slice(first.start, first.end)}'.`);
    const sizes = this.at("(") ? `(${this.parenthesized(() => this.integer()).join(",")})` : "";
    const zoned = sizes && TYPE_SPELLINGS.find(([head, ...rest]) => head === first.value && this.accept(...rest));
    try {
      return parseDataType(zoned ? `${zoned.join(" ")}${sizes}` : `${spelling.join(" ")}${sizes}`);
    } catch (error) {
      throw error instanceof DataTypeError ? this.error(error.message, first) : error;
    }
  }

  // The grammar is recursive. Its inner rules come back to the outer ones through these three, and not by an import.
  expression(): Expression {
    return readExpression(this);
  }

  /** An expression that stops before any comparison. */
  value(): Expression {
    return readValue(this);
  }

  query(): Query {
    return readQuery(this);
  }

  /** One or more items, with commas between them. */
  list<T>(item: () => T): T[] {
    const items = [item()];
    while (this.accept(",")) items.push(item());
    return items;
  }

  /** A list in parentheses. */
  parenthesized<T>(item: () => T): T[] {
    return this.enclosed(() => this.list(item));
  }

  /** One thing in parentheses. */
  enclosed<T>(content: () => T): T {
    this.expect("(");
    const result = content();
    this.expect(")");
    return result;
  }

  /** Wraps a rule that can contain itself, so that absurd nesting is a syntax error and no stack overflow. */
  nested<T>(rule: () => T): T {
    if (this.depth >= DEEPEST) throw this.error(`the statement is nested more than ${DEEPEST} levels deep.`);
    this.depth++;
    try {
      return rule();
    } catch (error) {
      // Some rules take so much stack that it ends before the limit.
      throw error instanceof RangeError
        ? this.error("the statement is nested more than the parser can follow.")
        : error;
    } finally {
      this.depth--;
    }
  }

  /** Each link of a chain, such as a cast or a join, is one more level of the tree. */
  checkChain(length: number, links: string): void {
    if (length > LONGEST_CHAIN) throw this.error(`there can be at most ${LONGEST_CHAIN} ${links} in a row.`);
  }

  /** The number of the `?` that was just taken, counted from 1. */
  placeholderNumber(): number {
    this.placeholders ??= new Map(
      this.tokens.filter(({ kind, value }) => kind === "symbol" && value === "?").map((token, at) => [token, at + 1]),
    );
    return this.placeholders.get(this.peek(-1)) ?? 0;
  }

  unexpected(expected?: string): SqlSyntaxError {
    const { kind, start, end } = this.peek();
    const written = kind === "end" ? "<EOF>" : this.text.slice(start, Math.min(end, start + 60));
    return this.error(`unexpected '${written}'.${expected ? ` Expected ${expected}.` : ""}`);
  }

  error(problem: string, token = this.peek()): SqlSyntaxError {
    return new SqlSyntaxError(this.text, token.start, problem);
  }
}

/** Applies a rule to a whole text. */
export function parseWhole<T>(text: string, rule: (cursor: Cursor) => T): T {
  const cursor = new Cursor(text);
  const result = rule(cursor);
  cursor.expectEnd();
  return result;
}
