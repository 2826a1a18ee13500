// A snapshot and a delta into a satellite that holds five versions of each key.
import { TimedVault, audit, medianOf, numbers, type BenchOptions } from "./timed-vault";

const MODEL = {
  sources: {
    crm: {
      appliedAt: "at",
      columns: { id: "varchar", name: "varchar", city: "varchar", score: "number(9,2)", at: "timestamp_ntz" },
    },
  },
  hubs: { customer: { keys: ["id"], sources: { crm: ["id"] } } },
  satellites: { customer: { hub: "customer", source: "crm", attributes: ["name", "city", "score"] } },
};

const VERSIONS = 5;
const [KEY, HASHDIFF] = ["dv_hashkey_hub_customer", "dv_hashdiff_sat_customer"];

const land = (keys: number, version: string, day: number, where = "TRUE"): string => `
  INSERT OVERWRITE INTO LANDING.CRM
  SELECT 'C-' || n, 'Customer ' || n, 'City ' || MOD(n, 5000), MOD(n, 1000) + ${version}, '2026-01-0${day}'::TIMESTAMP_NTZ
  FROM ${numbers(keys)} WHERE ${where}`;

function store(loaded: string, rest: string): string {
  const { columns, values } = audit("s.dv_applied_timestamp", loaded);
  return `
    INSERT INTO SAT_CUSTOMER (${KEY}, dv_hashdiff, name, city, score, ${columns})
    WITH staged AS (SELECT * FROM STAGING.STG_CRM)
    SELECT s.${KEY}, s.${HASHDIFF}, s.name, s.city, s.score, ${values} FROM staged s ${rest}`;
}

const SIGHTINGS = "UTILITIES.TRK_SAT_CUSTOMER";

const latest = (where: string): string => `(
  SELECT ${KEY}, dv_hashdiff FROM SAT_CUSTOMER WHERE ${where}
  QUALIFY ROW_NUMBER() OVER (PARTITION BY ${KEY} ORDER BY dv_applied_timestamp DESC, dv_load_timestamp DESC) = 1) l`;

/** Ranks the whole satellite, then anti-joins. */
const TEXTBOOK = store(
  "SYSDATE()",
  `LEFT JOIN ${latest("TRUE")} ON l.${KEY} = s.${KEY} AND l.dv_hashdiff = s.${HASHDIFF} WHERE l.${KEY} IS NULL`,
);

/** Ranks the staged keys' rows only, then makes one LAG pass that starts from the stored hashdiff. */
const BEST_PEER = store(
  "SYSDATE()",
  `LEFT JOIN ${latest(`${KEY} IN (SELECT ${KEY} FROM staged)`)} ON l.${KEY} = s.${KEY}
  QUALIFY s.${HASHDIFF} IS DISTINCT FROM
    COALESCE(LAG(s.${HASHDIFF}) OVER (PARTITION BY s.${KEY} ORDER BY s.dv_applied_timestamp), l.dv_hashdiff)`,
);

/** Hashes the staged rows, and reads the stored keys and hashdiffs once. */
const FLOOR = [
  `SELECT COUNT(IFF(${KEY} < ${HASHDIFF}, 1, NULL)) FROM STAGING.STG_CRM`,
  `SELECT COUNT(IFF(${KEY} < dv_hashdiff, 1, NULL)) FROM SAT_CUSTOMER`,
];

export function benchSatellite(options: BenchOptions): Promise<void> {
  const { keys, report } = options;
  return TimedVault.use(options, MODEL, async (timed) => {
    for (let day = 1; day <= VERSIONS; day++) {
      await timed.run(land(keys, String(day), day), store(`'2026-01-0${day}'::TIMESTAMP_NTZ`, ""));
    }
    await timed.run(
      `INSERT INTO ${SIGHTINGS} SELECT ${KEY}, dv_applied_timestamp, dv_hashdiff, dv_load_timestamp FROM SAT_CUSTOMER`,
    );
    await timed.load("HUB_CUSTOMER");

    const isNew = "dv_applied_timestamp = '2026-01-09'";
    const compare = (): Promise<Record<"ours" | "textbook" | "peer", number>> =>
      timed.compare(
        { ours: timed.task("SAT_CUSTOMER"), textbook: () => timed.run(TEXTBOOK), peer: () => timed.run(BEST_PEER) },
        {
          before: ["SAT_CUSTOMER", SIGHTINGS].map((table) => `DELETE FROM ${table} WHERE ${isNew}`),
          result: `SELECT COUNT(*), HASH_AGG(${KEY}, dv_hashdiff, name, city, score) FROM SAT_CUSTOMER WHERE ${isNew}`,
        },
      );

    await timed.run(land(keys, `IFF(MOD(n, 50) = 0, 9, ${VERSIONS})`, 9));
    const snapshot = await compare();
    const floor = await medianOf(() => timed.run(...FLOOR));
    const full = {
      work: `A snapshot of ${keys} keys, 2% changed, into ${VERSIONS * keys} rows`,
      seconds: snapshot.ours,
    };
    report({ ...full, baseline: "the textbook", baselineSeconds: snapshot.textbook, target: 0.5 });
    report({ ...full, baseline: "the best peer", baselineSeconds: snapshot.peer, target: 0.5 });
    report({ ...full, baseline: "the floor", baselineSeconds: floor, target: 2.5 });

    await timed.run(land(keys, "9", 9, "MOD(n, 100) = 0"));
    const delta = await compare();
    const small = { work: `A delta of ${keys / 100} changed rows into the same satellite`, seconds: delta.ours };
    report({ ...small, baseline: "the textbook", baselineSeconds: delta.textbook, target: 0.1 });
    report({ ...small, baseline: "the best peer", baselineSeconds: delta.peer, target: 1 });
  });
}
