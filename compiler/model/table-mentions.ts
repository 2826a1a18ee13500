import type { Token } from "../../syntax/tokens";
import { isToken } from "./user-sql";

/** A name in a query that stands where a table, a view or a table function does. */
export interface Mention {
  readonly name: readonly string[];
  readonly offset: number;
  readonly isCall: boolean;
}

/** What is known inside one pair of brackets. */
interface Level {
  clause: "none" | "with" | "select" | "from";
  readonly commonTables: Set<string>;
  /** The common table whose definition is being read. */
  defining?: string;
}

const AFTER_FROM = [
  "WHERE",
  "GROUP",
  "HAVING",
  "QUALIFY",
  "ORDER",
  "LIMIT",
  "UNION",
  "EXCEPT",
  "MINUS",
  "INTERSECT",
  "CONNECT",
  "START",
  "VALUES",
];

const isName = (token: Token | undefined): boolean => token?.kind === "word" || token?.kind === "quoted";

/**
 * Finds the tables of a query from its tokens alone, which gives their offsets and works on syntax that the parser
 * lacks. Common table expressions are left out, except where one names itself.
 */
export function tableMentions(tokens: readonly Token[]): Mention[] {
  const mentions: Mention[] = [];
  const levels: Level[] = [];
  let level: Level = { clause: "none", commonTables: new Set() };
  let expectsTable = false;

  for (const [index, token] of tokens.entries()) {
    const [before, next] = [tokens[index - 1], tokens[index + 1]];
    const atTable: boolean = expectsTable;
    expectsTable = false;
    if (isToken(before, ".", ":")) continue;

    if (isToken(token, "(")) {
      levels.push(level);
      level = { clause: atTable ? "from" : "none", commonTables: new Set() };
      expectsTable = atTable;
    } else if (isToken(token, ")")) level = levels.pop() ?? level;
    else if (isToken(token, "WITH") && (index === 0 || isToken(before, "("))) level.clause = "with";
    else if (isToken(token, "SELECT") || (level.clause === "with" && isToken(token, ","))) {
      if (level.defining !== undefined) level.commonTables.add(level.defining);
      level.defining = undefined;
      if (isToken(token, "SELECT")) level.clause = "select";
    } else if (level.clause === "with") {
      if (isName(token) && !isToken(token, "RECURSIVE")) level.defining ??= token.value;
    } else if (isToken(token, "FROM")) {
      const isOperator = isToken(before, "DISTINCT") || (isToken(before, ")") && isToken(next, "FIRST", "LAST"));
      if (level.clause === "select" && !isOperator) [level.clause, expectsTable] = ["from", true];
    } else if (isToken(token, ...AFTER_FROM)) level.clause = "none";
    else if (
      level.clause === "from" &&
      (isToken(token, "JOIN", ",") || (atTable && isToken(token, "TABLE", "LATERAL")))
    ) {
      expectsTable = true;
    } else if (atTable && isName(token)) {
      const mention = readMention(tokens, index);
      const isCommon =
        mention.name.length === 1 && [...levels, level].some(({ commonTables }) => commonTables.has(token.value));
      if (!isCommon) mentions.push(mention);
    }
  }
  return mentions;
}

function readMention(tokens: readonly Token[], start: number): Mention {
  const name = [tokens[start]?.value ?? ""];
  let index = start + 1;
  for (; isToken(tokens[index], ".") && isName(tokens[index + 1]); index += 2)
    name.push(tokens[index + 1]?.value ?? "");
  return { name, offset: tokens[start]?.start ?? 0, isCall: isToken(tokens[index], "(") };
}
