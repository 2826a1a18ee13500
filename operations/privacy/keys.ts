// A business key may be personal, so it travels in a file and is in no query's text.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Hashing } from "../../compiler/hashing";
import type { Settings } from "../../compiler/settings";
import { id, objectId, sql, type Sql } from "../../compiler/sql";
import type { Column, Vault } from "../../compiler/vault";
import { VARCHAR } from "../../syntax/data-types";
import { scratchTable } from "../runs/input";
import type { TargetConnection } from "../session";

/** Each has a value for every part. */
export type BusinessKeys = readonly (readonly string[])[];

const partsOf = (keys: BusinessKeys): Column[] =>
  (keys[0] ?? []).map((_, index) => ({ name: `PART_${index + 1}`, type: VARCHAR }));

/** Gives a temporary table with the columns `PART_1`…. */
export async function uploadKeys(connection: TargetConnection, settings: Settings, keys: BusinessKeys): Promise<Sql> {
  const [given, columns] = [objectId(scratchTable(settings)), partsOf(keys)];
  await connection.execute(
    `CREATE TEMPORARY TABLE ${given} (${columns.map(({ name }) => `${name} VARCHAR`).join(", ")})`,
  );
  const [{ landFile }, { withScratch }] = await Promise.all([import("../files"), import("../files/workspace")]);
  await withScratch(async (folder) => {
    const file = join(folder, "keys.jsonl");
    const rows = keys.map((key) => Object.fromEntries(columns.map(({ name }, index) => [name, key[index]])));
    await writeFile(file, rows.map((row) => JSON.stringify(row)).join("\n"), { mode: 0o600 });
    const { isLocal = false } = connection;
    await landFile(connection, { file, table: String(given), columns, options: {}, isLocal, warn: () => {} });
  });
  return given;
}

/** Gives a temporary table of their `HASH_KEY`. */
export async function hashKeys(
  connection: TargetConnection,
  { settings }: Vault,
  keys: BusinessKeys,
  collisionCode: string,
): Promise<Sql> {
  const [given, hashed] = [await uploadKeys(connection, settings, keys), objectId(scratchTable(settings))];
  const parts = partsOf(keys).map(({ name, type }) => ({ sql: id(name), type }));
  const hashKey = new Hashing(settings).hubKey({ parts, collisionCode });
  await connection.execute(
    String(sql`CREATE TEMPORARY TABLE ${hashed} AS SELECT ${hashKey} AS HASH_KEY FROM ${given}`),
  );
  await connection.execute(`DROP TABLE ${given}`);
  return hashed;
}
