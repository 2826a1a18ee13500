// Whatever the owner does to a table, and however its times lag, the vault's current rows are the table's.
import fc from "fast-check";
import { inFullRun } from "../../support/depth";
import { TestVault } from "../../support/vault";
import { date, KEYS, sample } from "../loaders/random";

const ROUNDS = Number(process.env.DV_ROUNDS ?? 8);
const T = "RAW.FLEET.VANS";
const DAY = 24 * 60 * 60 * 1000;

const columns = { van: "varchar", depot: "varchar", gone: "boolean", at: "timestamp_ntz", seq: "number" };
const model = (keys: object) => ({
  sources: { vans: { table: T, capture: "changes", where: "depot <> 'D0'", deletedWhen: "gone", columns, ...keys } },
  hubs: { van: { keys: ["van"], sources: { vans: ["van"] } }, depot: { keys: ["depot"] } },
  links: { base: { hubs: ["van", "depot"], sources: { vans: { van: ["van"], depot: ["depot"] } } } },
  satellites: {
    alive: { kind: "status", hub: "van", source: "vans" },
    base: { kind: "effectivity", link: "base", source: "vans", drivingKey: ["van"] },
    pair: { kind: "status", link: "base", source: "vans" },
    depot: { kind: "status", hub: "depot", source: "vans" },
    depots: { kind: "multiActive", hub: "depot", source: "vans", attributes: ["van"] },
  },
});

const PAIRS = `LNK_BASE l USING (dv_hashkey_lnk_base) JOIN HUB_VAN v ON v.dv_hashkey_hub_van = l.dv_hashkey_hub_van
  JOIN HUB_DEPOT d ON d.dv_hashkey_hub_depot = l.dv_hashkey_hub_depot`;
const PRESENT =
  "JOIN VC_SAT_DEPOT p USING (dv_hashkey_hub_depot) JOIN HUB_DEPOT d USING (dv_hashkey_hub_depot) WHERE p.dv_status = 'I'";
const VIEWS = [
  ["van", "SELECT van FROM VC_SAT_ALIVE JOIN HUB_VAN USING (dv_hashkey_hub_van) WHERE dv_status = 'I'"],
  ["van, depot", `SELECT van, depot FROM VC_SAT_BASE JOIN ${PAIRS} WHERE YEAR(dv_end_date) = 9999`],
  ["van, depot", `SELECT van, depot FROM VC_SAT_PAIR JOIN ${PAIRS} WHERE dv_status = 'I'`],
  ["van, depot", `SELECT van, depot FROM VC_SAT_DEPOTS ${PRESENT}`],
];
const STORED = `SELECT ${["ALIVE", "BASE", "PAIR", "DEPOT", "DEPOTS"].map((name) => `(SELECT COUNT(*) FROM SAT_${name})`)}`;

inFullRun.each([{ appliedAt: "at" }, { appliedAt: "at", orderBy: "seq" }, {}])("with %j", (keys) =>
  TestVault.use(model(keys), {}, async (vault) => {
    const dice = sample(fc.nat(599), KEYS * (5 * ROUNDS + 1));
    const below = (count: number) => dice.pop()! % count;
    const rows = Array.from({ length: KEYS }, (_, key) => ({
      key,
      depot: below(60),
      gone: false,
      day: 1,
      isThere: false,
    }));
    for (let round = 1; round <= ROUNDS; round++) {
      const changed = rows.filter(() => below(2) === 0);
      for (const row of changed) {
        const action = below(4);
        if (action === 0 || !row.isThere) row.isThere = !row.isThere;
        else if (action === 1) row.gone = !row.gone;
        else row.depot = below(4) === 0 ? 0 : below(60);
        // Only a new partner is sure to get a new time.
        if (action > 1 || below(2) === 0) row.day = round;
      }
      const values = changed.flatMap(({ key, depot, gone, day, isThere }) =>
        isThere ? `('V${key}', 'D${depot}', ${gone}, '${date(day)}', ${day})` : [],
      );
      await vault.query(`DELETE FROM ${T} WHERE van IN (${changed.map(({ key }) => `'V${key}'`)})`);
      await vault.query(`INSERT INTO ${T} VALUES ${values}`);
      // The last rounds have no stream.
      if (round === ROUNDS - 1) vault.account.advanceClock(15 * DAY);
      expect((await vault.run()).tasks.flatMap(({ error }) => error ?? [])).toEqual([]);
      for (const [shown, query] of VIEWS) {
        const truth = await vault.query(`SELECT ${shown} FROM ${T} WHERE depot <> 'D0' AND NOT gone ORDER BY 1`);
        expect([round, query, await vault.query(`${query} ORDER BY 1`)]).toEqual([round, query, truth]);
      }
    }
    const before = await vault.query(STORED);
    await vault.run();
    expect(await vault.query(STORED)).toEqual(before);
  }),
);
