/** A name as SQL. It is always quoted, so keywords, spaces and letter case all survive. */
export function quoteName(...parts: readonly string[]): string {
  return parts.map((part) => `"${part.replaceAll('"', '""')}"`).join(".");
}

const ESCAPES: Readonly<Record<string, string>> = {
  "\\": "\\\\",
  "'": "''",
  "\n": "\\n",
  "\r": "\\r",
  "\0": "\\x00",
  $: "\\x24",
};

/** Text as a one-line literal. It never holds `$$`, so it can stand inside a dollar-quoted block. */
export function quoteText(text: string): string {
  return `'${text.replace(/[\\'\n\r\0]|\$(?=\$)/g, (character) => ESCAPES[character] ?? character)}'`;
}

/** SQL as a literal: between `$$` where possible, since that reads best, and escaped otherwise. */
export function quoteBlock(text: string): string {
  if (!text.includes("$$") && !text.endsWith("$")) return `$$${text}$$`;
  return `'${escapeBlock(text)}'`;
}

export function escapeBlock(text: string): string {
  return text.replaceAll("\\", "\\\\").replaceAll("'", "''");
}
