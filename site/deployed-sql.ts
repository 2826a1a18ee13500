// The SQL that each page shows.
import type { Deployment } from "../compiler/deployment";
import { createObject, CREATION_ORDER, listObjects } from "../compiler/objects";
import type { Owner, PlannedObject } from "../compiler/plan";
import { RESERVED, wordSet } from "../syntax/keywords";
import { sqlAnchor } from "./addresses";
import { type Content, type Html, html } from "./html";

export interface Statement {
  readonly kind: string;
  readonly object: PlannedObject;
  /** A seed row is listed under its table, and is no object itself. */
  readonly creates: boolean;
  readonly sql: string;
}

/** The statements of a deployment, by the part of the model that each belongs to. */
export function statementsByOwner({ objects }: Deployment): Map<Owner, Statement[]> {
  const statements = new Map<Owner, Statement[]>();
  const add = (kind: string, object: PlannedObject, sql: { toString(): string }, creates = true): void => {
    const { owner } = object;
    statements.set(owner, [...(statements.get(owner) ?? []), { kind, object, creates, sql: String(sql) }]);
  };
  for (const object of listObjects(objects, CREATION_ORDER)) {
    const { plan, record } = object;
    if (!("owner" in plan)) continue;
    add(
      record.kind.replace(/^./, (first) => first.toUpperCase()),
      plan,
      createObject(object),
    );
    if ("seeds" in plan) for (const { name, insert } of plan.seeds) add(`${name} row of`, plan, insert, false);
  }
  return statements;
}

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
