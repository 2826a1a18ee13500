// What migrations and undos have kept, for the commands that must reach it.

import { ask } from "../../compiler/deployment";
import { objectLabel } from "../../compiler/deployment/findings";
import { manifestQuestion } from "../../compiler/deployment/inspect";
import { parseManifest } from "../../compiler/deployment/manifest";
import { together } from "../../compiler/deployment/probes";
import { Hashing } from "../../compiler/hashing";
import { inVault } from "../../compiler/names";
import { occurrencesOf } from "../../compiler/privacy/people";
import { earlierPlan, keptErasures, type KeptErasure } from "../../compiler/rebuild/erase-kept";
import { beside, keptSchema, type RebuildFacts } from "../../compiler/rebuild/journal";
import { tryConvert } from "../../compiler/rebuild/migrate/conversions";
import type { Settings } from "../../compiler/settings";
import { id, list, objectId, or, sql, text, unionAll, type Sql } from "../../compiler/sql";
import type { Hub, ObjectName, Vault } from "../../compiler/vault";
import { SqlError, type Connection } from "../../syntax/connection";
import { VARCHAR } from "../../syntax/data-types";
import type { Elsewhere, Held } from "../privacy/holdings";
import { collisionCodes } from "../vault-parts";
import { readBefore } from "./session";

export interface Kept {
  readonly facts: RebuildFacts;
  /** Those in its schema that are still there. */
  readonly tables: readonly ObjectName[];
}

/** Oldest first. */
export async function readKept(connection: Connection, settings: Settings): Promise<Kept[]> {
  const { rows } = await ask(connection, together({ rows: manifestQuestion(settings) }));
  const all = parseManifest(settings, rows).rebuilds.map(({ facts }) => facts);
  if (all.length === 0) return [];
  const found = await connection.execute(
    String(sql`
      SELECT TABLE_SCHEMA, TABLE_NAME FROM ${id(settings.database)}.INFORMATION_SCHEMA.TABLES
      WHERE TABLE_SCHEMA IN (${list(all.map(({ number }) => text(keptSchema(settings, number))))}) ORDER BY 1, 2`),
  );
  return all.map((facts) => ({
    facts,
    tables: found.rows.flatMap(([schema, name]) =>
      schema === keptSchema(settings, facts.number) ? beside(settings, facts.number, name ?? "") : [],
    ),
  }));
}

export interface People {
  readonly hub: Hub;
  readonly collisionCode: string;
  /** Gives a table of their `HASH_KEY` under a model's hashes. */
  hashKeys(vault: Vault, collisionCode: string): Promise<Sql>;
}

export interface KeptHoldings {
  readonly held: readonly Held[];
  readonly elsewhere: readonly Elsewhere[];
  erase(): Promise<void>;
}

/** Finds these people's values in the kept tables. */
export async function findInKept(connection: Connection, today: Vault, people: People): Promise<KeptHoldings> {
  const { settings } = today;
  const all = await readKept(connection, settings);
  const erasures: KeptErasure[] = [];
  const held = new Map<string, Held>();
  const elsewhere: Elsewhere[] = [];
  for (const [index, { facts, tables }] of all.entries()) {
    if (tables.length === 0) continue;
    const unreached = (why: string): void =>
      void elsewhere.push({
        table: keptSchema(settings, facts.number),
        reason: `dv ${facts.command} has kept tables there, and ${why}. Drop the schema.`,
      });
    const before = facts.state === "done" ? await readBefore(connection, settings, facts.number) : undefined;
    if (!before?.vault) {
      unreached("nothing says any more what they hold");
      continue;
    }
    const plan = earlierPlan(before.vault, before.manifest, today);
    const hub = plan.vault.hubs.find(({ name, table }) => name === people.hub.name || table === people.hub.table);
    if (!hub) continue;

    const keptBy = ({ facts: { number, tables: listed } }: Kept, table: ObjectName): ObjectName | undefined => {
      const entry = listed.find(
        ({ schema, name, move }) => schema === table.schema && name === table.name && move !== "in",
      );
      return entry && beside(settings, number, entry.side);
    };
    const isThere = (table: ObjectName | undefined): boolean =>
      all.some((each) => each.tables.some((other) => table && objectLabel(other) === objectLabel(table)));
    const kept = (table: ObjectName): ObjectName | undefined => [keptBy({ facts, tables }, table)].find(isThere);
    // The next rebuild that has replaced a table has it as it was, with all that came since. An undo changes no key.
    const asItWas = (table: ObjectName): ObjectName =>
      all
        .slice(index)
        .filter(
          (later) =>
            later.facts.state === "done" && (later.facts.command === "migrate" || isThere(keptBy(later, table))),
        )
        .flatMap((later) => keptBy(later, table) ?? [])[0] ?? table;
    const keys = await earlierKeys(today, plan.vault, hub, people, () => asItWas(inVault(settings, hub.table)));
    const found = keptErasures(
      plan,
      (other) => sql`SELECT HASH_KEY FROM (${keys})${other !== hub && sql` WHERE FALSE`}`,
      kept,
      asItWas,
    );
    try {
      for (const name of tables) {
        const own = found.filter((each) => each.isCounted && each.name.name === name.name);
        if (own.length === 0) continue;
        const query = sql`SELECT COUNT(*) FROM ${objectId(name)} t WHERE ${or(own.map(({ condition }) => sql`(${condition})`))}`;
        const rows = Number((await connection.execute(String(query))).rows[0]?.[0]);
        if (rows > 0) held.set(objectLabel(name), { name, rows });
      }
      erasures.push(...found);
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      for (const name of tables) held.delete(objectLabel(name));
      unreached("a table or column that says whose their rows are is gone");
    }
  }
  return {
    held: [...held.values()],
    elsewhere,
    async erase() {
      for (const { statement } of erasures) await connection.execute(String(statement));
    },
  };
}

/** A query for their `HASH_KEY` in an earlier model, whose collision codes and key types may have been others. */
async function earlierKeys(
  today: Vault,
  earlier: Vault,
  hub: Hub,
  people: People,
  rows: () => ObjectName,
): Promise<Sql> {
  const codesIn = (vault: Vault, table: Hub): { source: string; code: string }[] =>
    vault.sources.flatMap((source) =>
      occurrencesOf(vault, source).flatMap((each) =>
        each.hub === table ? { source: source.name, code: each.key.collisionCode } : [],
      ),
    );
  const sources = codesIn(today, people.hub).flatMap(({ source, code }) =>
    code === people.collisionCode ? source : [],
  );
  const recoded = codesIn(earlier, hub).flatMap(({ source, code }) => (sources.includes(source) ? code : []));
  const codes = new Set(
    collisionCodes(earlier, hub).includes(people.collisionCode) && recoded.length === 0
      ? [people.collisionCode]
      : recoded,
  );
  const queries: Sql[] = [];
  for (const code of codes.size > 0 ? codes : [people.collisionCode])
    queries.push(sql`SELECT HASH_KEY FROM ${await people.hashKeys(earlier, code)}`);

  const typesOf = ({ feeds }: Hub): Hub["feeds"][number]["keys"][number]["columns"] => feeds[0]?.keys[0]?.columns ?? [];
  const [then, now] = [typesOf(hub), typesOf(people.hub)];
  if (now.length === then.length && now.some(({ type }, index) => type.kind !== then[index]?.type.kind)) {
    const parts = now.map(({ type }, index) => ({
      type,
      sql: tryConvert({ sql: id(hub.keys[index] ?? ""), type: VARCHAR }, type),
    }));
    const key = new Hashing(today.settings).hubKey({ parts, collisionCode: people.collisionCode });
    const hers = await people.hashKeys(today, people.collisionCode);
    queries.push(
      sql`SELECT ${id(hub.hashKey)} FROM ${objectId(rows())} WHERE ${key} IN (SELECT HASH_KEY FROM ${hers})`,
    );
  }
  return unionAll(queries);
}
