// Reads a view's or dynamic table's query back from its DDL.

/** Quoted names, literals and comments, which may hold the word, and then the word itself. */
const UP_TO_AS = /"(?:[^"]|"")*"|'(?:[^'\\]|\\.|'')*'|\$\$.*?\$\$|--[^\n]*|\/\*.*?\*\/|(?<![\w$])(AS)(?![\w$])/gis;

/** The query in the `CREATE … AS query` text that `SHOW` gives, without the provider's own trailing comment. */
export function queryOf(definition: string, name: string): string {
  // The real provider takes the first space for the end of the name, and all that follows for the query.
  const [, restOfName] = /\s+(.*)/s.exec(name) ?? [];
  if (restOfName !== undefined) return definition.slice(Math.max(definition.indexOf(restOfName), 0));
  for (const match of definition.matchAll(UP_TO_AS)) {
    if (!match[1]) continue;
    return definition
      .slice(match.index + 2)
      .replace(/--terraform_provider_usage_tracking .*$/, "")
      .trim();
  }
  return definition;
}
