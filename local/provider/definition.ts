// Reads a view's or dynamic table's query back from its DDL.

/** Quoted names, literals and comments, which may hold the word, and then the word itself. */
const UP_TO_AS = /"(?:[^"]|"")*"|'(?:[^'\\]|\\.|'')*'|\$\$.*?\$\$|--[^\n]*|\/\*.*?\*\/|(?<![\w$])(AS)(?![\w$])/gis;

/** The query in the `CREATE … AS query` text that `SHOW` gives, without the provider's own trailing comment. */
export function queryOf(definition: string): string {
  for (const match of definition.matchAll(UP_TO_AS)) {
    if (!match[1]) continue;
    return definition
      .slice(match.index + 2)
      .replace(/--terraform_provider_usage_tracking .*$/, "")
      .trim();
  }
  return definition;
}
