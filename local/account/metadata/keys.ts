import { nameOf } from "../catalog";
import { TABLE, type Key, type Table } from "../objects";
import { numberColumn, tabulate, timeColumn, type Layout } from "../results";
import { inNameOrder, readTablesScope } from "../show";
import type { Handler } from "../statements/grammar";

type KeyColumn = [table: Table, key: Key, position: number];

function owning(prefix: string): Layout<KeyColumn> {
  return {
    [`${prefix}database_name`]: ({ path }) => path[0],
    [`${prefix}schema_name`]: ({ path }) => path[1],
    [`${prefix}table_name`]: nameOf,
    [`${prefix}column_name`]: (_table, { columns }, position) => columns[position],
    key_sequence: numberColumn((_table, _key, position) => position + 1),
  };
}

const OWN: Layout<KeyColumn> = { ...owning(""), constraint_name: (_table, key) => key.name };

const IMPORTED: Layout<KeyColumn> = {
  pk_database_name: (_table, { references }) => references?.table[0],
  pk_schema_name: (_table, { references }) => references?.table[1],
  pk_table_name: (_table, { references }) => references?.table[2],
  pk_column_name: (_table, { references }, position) => references?.columns[position],
  ...owning("fk_"),
  fk_name: (_table, key) => key.name,
};

function showKeys(word: string, kind: Key["kind"], columns: Layout<KeyColumn>): Handler {
  const layout: Layout<KeyColumn> = {
    created_on: timeColumn(({ createdOn }) => createdOn),
    ...columns,
    rely: (_table, key) => key.rely,
    comment: () => null,
  };
  return {
    starts: [`SHOW ${word} KEYS`],
    parse(cursor) {
      cursor.expect("SHOW", word, "KEYS");
      const scope = readTablesScope(cursor);
      return async (session, binds) => {
        const tables = inNameOrder(session.names.list(TABLE, scope(session, binds)));
        const keys = tables.flatMap((table) =>
          table.keys.filter((key) => key.kind === kind).map((key) => ({ table, key })),
        );
        return tabulate(
          layout,
          keys.flatMap(({ table, key }) => key.columns.map((_, position): KeyColumn => [table, key, position])),
        );
      };
    },
  };
}

export const keyListings: readonly Handler[] = [
  showKeys("PRIMARY", "PRIMARY KEY", OWN),
  showKeys("UNIQUE", "UNIQUE", OWN),
  showKeys("IMPORTED", "FOREIGN KEY", IMPORTED),
];
