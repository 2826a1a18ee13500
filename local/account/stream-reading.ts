import { BOOLEAN, VARCHAR } from "../../syntax/data-types";
import { walk } from "../../syntax/references";
import type { Narrowing, Relation } from "../query";
import type { Resolver } from "./resolver";
import { doesNotExist } from "./errors";
import type { Snapshot } from "./ledger";
import { VIEW, type Stream, type Table, type View } from "./objects";
import { rowsAppended, rowsAt } from "./storage";
import { streamState } from "./stream-state";
import { storedSyntax } from "./stored-syntax";

const METADATA = [
  { name: "METADATA$ACTION", type: { ...VARCHAR, length: 6 }, physical: "change_action" },
  { name: "METADATA$ISUPDATE", type: BOOLEAN, physical: "change_is_update" },
  { name: "METADATA$ROW_ID", type: { ...VARCHAR, length: 40 }, physical: "change_row_id" },
] as const;

type Version = (table: Table) => string;

/** The source's columns and the change's, for all that happened between the offset and the transaction's start. */
export function readStream(resolver: Resolver, stream: Stream): Relation {
  const { translation } = resolver;
  const { session } = translation;
  const { source, fault } = streamState(session.account, stream);
  if (fault || !source) throw fault ?? doesNotExist(stream.source.kind, stream.source.path);
  resolver.names.access.require("SELECT", source);
  translation.streams.add(stream);
  // A view over a stream is compiled outside any transaction, and reads no row then.
  const { position: from, initial } = session.open?.offsetOf(stream) ?? session.account.offsetOf(stream);
  const to = session.open?.start ?? from;

  const read = (version: Version): Relation => resolver.read(source, version);
  const at =
    (snapshot: Snapshot): Version =>
    (table) =>
      rowsAt(table, snapshot);
  const appended: Version = (table) => rowsAppended(table, from, to);
  const onTable = stream.source.kind === "TABLE";
  const changes = (rows: Relation, sql: string, action: string, isUpdate = "false"): string => {
    const list = rows.columns.map(({ physical }) => physical).join(", ");
    const identity = onTable ? `'${source.id}:' || row_id` : `CAST(row(${list}) AS VARCHAR)`;
    return `SELECT ${list}, '${action}' AS change_action, ${isUpdate} AS change_is_update, sha1(${identity}) AS change_row_id FROM ${sql}`;
  };
  const relation = (rows: Relation, ...selects: string[]): Relation => {
    return { sql: `(${selects.join(" UNION ALL ")})`, columns: [...rows.columns, ...METADATA] };
  };

  if (initial || (stream.appendOnly && !joins(resolver, stream))) {
    const rows = read(initial ? at(from) : appended);
    const whole = relation(rows, changes(rows, rows.sql, "INSERT"));
    // A row's id is made from all its columns.
    const narrowed: Narrowing = (uses) =>
      !rows.narrowed || uses("change_row_id")
        ? whole.sql
        : `(SELECT *, 'INSERT' AS change_action, false AS change_is_update FROM ${rows.narrowed(uses)})`;
    return { ...whole, narrowed };
  }
  const before = read(at(from));
  const after = read(
    stream.appendOnly ? (table) => `(FROM ${rowsAt(table, from)} UNION ALL FROM ${appended(table)})` : at(to),
  );
  const only = (rows: Relation, other: Relation, action: string): string => {
    const isUpdate = onTable ? `row_id IN (SELECT row_id FROM ${other.sql})` : "false";
    return changes(rows, `(FROM ${rows.sql} EXCEPT ALL FROM ${other.sql})`, action, isUpdate);
  };
  return relation(after, only(after, before, "INSERT"), ...(stream.appendOnly ? [] : [only(before, after, "DELETE")]));
}

/** Without a join, a view's new rows come from its tables' new rows alone. */
function joins({ translation }: Resolver, { dependencies }: Stream): boolean {
  const views = dependencies.flatMap(
    ({ id }): View | never[] => translation.session.account.catalog.withId(VIEW, id) ?? [],
  );
  let found = false;
  for (const view of views) walk(storedSyntax(view, view.query), ({ kind }) => !(found ||= kind === "join"));
  return found;
}
