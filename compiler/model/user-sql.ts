import { wordSet } from "../../syntax/keywords";
import { SqlSyntaxError, tokenize, type Token } from "../../syntax/tokens";
import type { Path, Problems } from "./problems";

/** Signs of Snowflake syntax that the parser does not know. Without one, text that does not parse is a mistake. */
const RARE_SYNTAX = wordSet("MATCH_RECOGNIZE CONNECT CHANGES RESAMPLE DIRECTED SEMANTIC_VIEW -> ->>");
const RARE_BEFORE_BRACKET = wordSet("AT BEFORE");

export interface UserSql<Tree> {
  readonly tokens: readonly Token[];
  /** Left out where the parser could not read the text. */
  readonly tree?: Tree;
}

export function isToken(token: Token | undefined, ...values: readonly string[]): boolean {
  return (token?.kind === "word" || token?.kind === "symbol") && values.includes(token.value);
}

/** Undefined unless the text is one balanced piece of SQL, which cannot reach out of the brackets it is put in. */
export function readUserSql<Tree>(
  text: string,
  noun: "expression" | "query",
  parse: (text: string) => Tree,
  path: Path,
  problems: Problems,
): UserSql<Tree> | undefined {
  const tokens = attempt(() => tokenize(text));
  const fault = tokens instanceof SqlSyntaxError ? explain(tokens) : structuralFault(tokens, text);
  if (tokens instanceof SqlSyntaxError || fault) {
    problems.add(noun, path, `This is not one SQL ${noun}: ${fault}`, `Write a single ${noun}.`);
    return undefined;
  }
  if (noun === "query" && !isToken(tokens[0], "SELECT", "WITH", "(")) {
    problems.add(noun, path, "A derived source's query may only read.", "Write a SELECT.");
    return undefined;
  }
  const tree = attempt(() => parse(text));
  if (!(tree instanceof SqlSyntaxError)) return { tokens, tree };

  const isRare = ({ kind, value }: Token, index: number): boolean =>
    (kind === "word" || kind === "symbol") &&
    (RARE_SYNTAX.has(value) || (RARE_BEFORE_BRACKET.has(value) && isToken(tokens[index + 1], "(")));
  if (tokens.some(isRare)) {
    const cause = `The ${noun} has syntax that dv cannot parse, so it is checked only by its words: ${explain(tree)}`;
    problems.add("unparsed-sql", path, cause, "Try it on Snowflake; the local target cannot run it.");
  } else {
    const fix = "Mend it. If Snowflake accepts it as it is, lower the rule sql-syntax under vault.rules.";
    problems.add("sql-syntax", path, `The ${noun} has a syntax error: ${explain(tree)}`, fix);
  }
  return { tokens };
}

export function attempt<Result>(read: () => Result): Result | SqlSyntaxError {
  try {
    return read();
  } catch (error) {
    if (error instanceof SqlSyntaxError) return error;
    if (error instanceof RangeError) return new SqlSyntaxError("", 0, "it is nested too deeply.");
    throw error;
  }
}

function explain({ line, position, problem }: SqlSyntaxError): string {
  return `at character ${position + 1} of its line ${line}, ${problem}`;
}

function structuralFault(tokens: readonly Token[], text: string): string | undefined {
  let depth = 0;
  for (const token of tokens) {
    if (isToken(token, ";")) return "it holds a semicolon.";
    if (isToken(token, "(")) depth++;
    if (isToken(token, ")") && --depth < 0) return "it closes a bracket that it has not opened.";
  }
  if (text.includes("\0")) return "it holds a null character.";
  return tokens.length === 1 ? "it is empty." : depth > 0 ? "it leaves a bracket open." : undefined;
}
