import { ask, readDeployed } from "../compiler/deployment";
import { POLICY_IS_ATTACHED, unlessGone } from "../compiler/deployment/blocks";
import { GATE } from "../compiler/deployment/gate";
import { manifestQuestion } from "../compiler/deployment/inspect";
import { landingEntry, MANIFEST, parseManifest, tableEntry } from "../compiler/deployment/manifest";
import { together } from "../compiler/deployment/probes";
import { EARLIER_ROWS } from "../compiler/editions/editions";
import type { Plan } from "../compiler/plan";
import { CLEAR_SIGHT } from "../compiler/privacy/clear-sight";
import { POLICY_PREFIX } from "../compiler/privacy/policies";
import type { Settings } from "../compiler/settings";
import { immediate, raw } from "../compiler/sql";
import { records, type Connection } from "../syntax/connection";
import { quoteName } from "../syntax/quoting";
import { isMissing, OperationError } from "./errors";
import { count, indent } from "./format";
import { readKept } from "./rebuild/kept";

type Table = readonly [schema: string, name: string];

/** Drops the tables of a destroyed vault, and gives their names. `confirm` must be the name of its database. */
export async function purge(connection: Connection, plan: Plan, confirm: string | undefined): Promise<string[]> {
  const { settings } = plan.vault;
  const { database } = settings;
  if (settings.ddl === "external") {
    throw new OperationError("With `ddl: external` the tables are somebody else's, so dv does not delete them.");
  }
  if (await readDeployed(connection, settings)) {
    throw new OperationError(`The vault in ${database} is deployed. Run dv destroy first, and then dv purge.`);
  }
  const tables = await ownTables(connection, plan);
  const labels = tables.map((table) => table.join("."));
  if (tables.length > 0 && confirm !== database) {
    throw new OperationError(
      `This would delete ${count(tables.length, "table")} in ${database}, with every row:\n${indent(labels.join("\n"))}\n` +
        `Nothing was deleted. To go ahead, pass --confirm ${database}`,
    );
  }
  const policies = await ownPolicies(connection, settings, tables);
  for (const table of tables) await connection.execute(`DROP TABLE IF EXISTS ${quoteName(database, ...table)}`);
  for (const policy of policies) {
    const drop = `DROP MASKING POLICY IF EXISTS ${quoteName(database, settings.schemas.utilities, policy)}`;
    await connection.execute(immediate(unlessGone([raw(drop)], [POLICY_IS_ATTACHED])));
  }
  return labels;
}

async function ownPolicies(
  connection: Connection,
  { database, schemas }: Settings,
  tables: readonly Table[],
): Promise<string[]> {
  if (!tables.some(([, name]) => name === CLEAR_SIGHT)) return [];
  const shown = await connection.execute(`SHOW MASKING POLICIES IN SCHEMA ${quoteName(database, schemas.utilities)}`);
  return records(shown).flatMap(({ name }) => (name?.startsWith(POLICY_PREFIX) ? name : []));
}

/** By the manifest, which also knows those that have left the model. It comes last, so a purge can be finished. */
async function ownTables(connection: Connection, { vault: { settings }, tables }: Plan): Promise<Table[]> {
  const stored = await ask(connection, together({ rows: manifestQuestion(settings) })).catch((error: unknown) => {
    if (!isMissing(error)) throw error;
  });
  if (!stored) return [];
  const planned = new Map(tables.map((table) => [tableEntry(table), table]));
  const isOurs = (entry: string): boolean => !(planned.get(entry)?.readOnly ?? settings.readOnly);
  const { tables: entries, sources, objects } = parseManifest(settings, stored.rows);
  const wasEdited = [...sources.values()].some(({ facts }) => facts.closed > 0);
  const moved = [...sources].flatMap(([name, { facts }]) => (facts.renamedTo ? landingEntry(name) : []));
  const isMasked = objects.some(({ kind }) => kind === "masking policy");
  const own = [...(isMasked ? [CLEAR_SIGHT] : []), ...(wasEdited ? [EARLIER_ROWS] : []), GATE, MANIFEST];
  const recorded = [...entries.keys()]
    .filter((entry) => !moved.includes(entry))
    .filter(isOurs)
    .map((entry): Table => {
      const [, purpose, ...name] = entry.split("/");
      return [settings.schemas[purpose as Exclude<keyof Settings["schemas"], "marts">], name.join("/")];
    });
  const kept = (await readKept(connection, settings)).flatMap((each) =>
    each.tables.map(({ schema, name }): Table => [schema, name]),
  );
  return [...kept, ...recorded.sort(), ...own.map((name): Table => [settings.schemas.utilities, name])];
}
