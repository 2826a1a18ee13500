// A hub and a link that already hold 98% of the staged keys.
import { TimedVault, audit, numbers, type BenchOptions } from "./timed-vault";

const MODEL = {
  sources: { crm: { appliedAt: "at", columns: { id: "varchar", shop: "varchar", at: "timestamp_ntz" } } },
  hubs: { customer: { keys: ["id"], sources: { crm: ["id"] } }, shop: { keys: ["shop"] } },
  links: { visit: { hubs: ["customer", "shop"], sources: { crm: { customer: ["id"], shop: ["shop"] } } } },
};

const TABLES = [
  {
    table: "HUB_CUSTOMER",
    key: "dv_hashkey_hub_customer",
    columns: "id, dv_collisioncode",
    values: "TRIM(s.id), 'default'",
  },
  {
    table: "LNK_VISIT",
    key: "dv_hashkey_lnk_visit",
    columns: "dv_hashkey_hub_customer, dv_hashkey_hub_shop",
    values: "s.dv_hashkey_hub_customer, s.dv_hashkey_hub_shop",
  },
];

const land = (keys: number, day: number, where: string): string => `
  INSERT OVERWRITE INTO LANDING.CRM
  SELECT 'C-' || n, 'S-' || MOD(n, 4999), '2026-01-0${day}'::TIMESTAMP_NTZ FROM ${numbers(keys)} WHERE ${where}`;

export function benchKeys(options: BenchOptions): Promise<void> {
  const { keys, report } = options;
  return TimedVault.use(options, MODEL, async (timed) => {
    await timed.run(land(keys, 1, "MOD(n, 50) > 0"));
    await timed.load();
    const delivery = land(keys, 2, "TRUE");
    await timed.run(delivery);

    for (const { table, key, columns, values } of TABLES) {
      const stamp = audit("s.dv_applied_timestamp", "SYSDATE()");
      // One row per key by QUALIFY, then an anti-join.
      const insert = `
        INSERT INTO ${table} (${key}, ${columns}, last_seen_date, ${stamp.columns})
        SELECT s.${key}, ${values}, s.dv_applied_timestamp, ${stamp.values}
        FROM (
          SELECT * FROM STAGING.STG_CRM QUALIFY ROW_NUMBER() OVER (PARTITION BY ${key} ORDER BY dv_applied_timestamp) = 1
        ) s
        LEFT JOIN ${table} t ON t.${key} = s.${key} WHERE t.${key} IS NULL`;
      // The peers keep no last_seen_date. For an equal result they need this too.
      const update = `
        UPDATE ${table} t SET last_seen_date = s.seen
        FROM (SELECT ${key}, MAX(dv_applied_timestamp) AS seen FROM STAGING.STG_CRM GROUP BY 1) s
        WHERE t.${key} = s.${key} AND t.last_seen_date < s.seen`;

      await timed.run(`CREATE TABLE ${table}_BEFORE AS SELECT * FROM ${table}`);
      const before = [`CREATE OR REPLACE TABLE ${table} AS SELECT * FROM ${table}_BEFORE`];
      const result = (more: string): string =>
        `SELECT COUNT(*), HASH_AGG(${key}, ${columns}, dv_applied_timestamp${more}) FROM ${table}`;
      const { ours, peer } = await timed.compare(
        // Our stream shows each delivery once, so each round lands it again.
        { ours: () => timed.run(delivery).then(timed.task(table)), peer: () => timed.run(insert, update) },
        { before, result: result(", last_seen_date") },
      );
      const { insertOnly } = await timed.compare(
        { insertOnly: () => timed.run(insert) },
        { before, result: result("") },
      );

      const work = {
        work: `${keys} staged rows, 2% new, into a ${table.startsWith("HUB") ? "hub" : "link"}`,
        seconds: ours,
      };
      report({ ...work, baseline: "the best peer", baselineSeconds: peer, target: 1 });
      report({ ...work, baseline: "the best peer without last_seen_date", baselineSeconds: insertOnly });
    }
  });
}
