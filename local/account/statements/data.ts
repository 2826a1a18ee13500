/** Queries, DML and TRUNCATE. */
import { readDml, readObjectName, readQuery } from "../../../syntax/parse";
import { translateDml } from "../../query";
import { LOAD_HISTORY, TABLE } from "../objects";
import { status } from "../results";
import { Translation } from "../translation";
import { runDml, write } from "../writes";
import { pathOf, type Handler } from "./grammar";
import { findToChange } from "./lifecycle";

const query: Handler = {
  starts: ["SELECT", "WITH", "("],
  queryType: "SELECT",
  parse(cursor) {
    const syntax = readQuery(cursor);
    return (session, binds) =>
      session.atomically(async () => {
        const translation = new Translation(session, binds);
        const { sql, columns } = translation.query(syntax);
        return {
          columns: columns.map(({ name, type }) => ({ name, type })),
          rows: await translation.rows(sql, columns),
        };
      });
  },
};

const dml: Handler = {
  starts: ["INSERT", "UPDATE", "DELETE", "MERGE"],
  parse(cursor) {
    const syntax = readDml(cursor);
    return (session, binds) =>
      runDml(session, () => {
        const translation = new Translation(session, binds);
        return write(translation, translateDml(syntax, translation.environment));
      });
  },
};

const truncate: Handler = {
  starts: ["TRUNCATE"],
  parse(cursor) {
    cursor.expect("TRUNCATE");
    cursor.accept("TABLE");
    const ifExists = cursor.accept("IF", "EXISTS");
    const name = readObjectName(cursor);
    return (session, binds) =>
      runDml(session, async () => {
        const table = findToChange(session, TABLE, pathOf(name, session, binds), ifExists);
        if (!table) return status();
        session.requirePrivilege("TRUNCATE", table);
        const translation = new Translation(session);
        const target = translation.environment.writable(table);
        // Snowflake empties a table without a warehouse.
        translation.touchesRows = false;
        await write(translation, {
          counts: [],
          steps: [{ sql: `DELETE FROM ${target.sql}`, effect: { target, action: "DELETE" } }],
        });
        const loadedFiles = session.account.catalog.get(LOAD_HISTORY, [String(table.id)]);
        if (loadedFiles) session.transaction.record({ catalog: { remove: [loadedFiles] } });
        return status();
      });
  },
};

export const DATA_STATEMENTS: readonly Handler[] = [query, dml, truncate];
