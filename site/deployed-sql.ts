// The SQL that each page shows.
import type { Statement } from "../compiler/deployment/by-owner";
import { RESERVED, wordSet } from "../syntax/keywords";
import { sqlAnchor } from "./addresses";
import { type Content, type Html, html } from "./html";

export function sqlSection(statements: readonly Statement[] = []): Content {
  const blocks = statements.map(
    ({ kind, object: { name }, creates, sql }) =>
      html`<details ${creates && html`id="${sqlAnchor(name)}"`}>
        <summary>${kind} <code>${name.name}</code></summary>
        ${highlighted(sql)}
      </details>`,
  );
  return blocks.length > 0 && [html`<h2 id="sql">SQL</h2>`, blocks];
}

const KEYWORDS = wordSet(`
  BEGIN CASE COMMIT DECLARE END EXCEPTION EXECUTE FULL IF IMMEDIATE INNER JOIN LEFT LET MATCHED MERGE OVER PARTITION
  RAISE REPLACE RETURN ROLLBACK STREAM TASK TRANSACTION USING VIEW WHEN`);
const PIECES = /(--[^\n]*|'(?:[^'\\]|\\[^])*'|"[^"]*"|\b[A-Z_]+\b)/;

export function highlighted(sql: string): Html {
  const pieces = sql.split(PIECES).map((piece) => {
    if (piece.startsWith("--")) return html`<i>${piece}</i>`;
    if (piece.startsWith("'")) return html`<u>${piece}</u>`;
    return RESERVED.has(piece) || KEYWORDS.has(piece) ? html`<b>${piece}</b>` : piece;
  });
  return html`<pre>${pieces}</pre>`;
}
