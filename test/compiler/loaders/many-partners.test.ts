// `partners: many` against a plain reading of its rule, with rows in any order and then once more.
import fc from "fast-check";
import { audit } from "../../../operations/audit";
import { sampled } from "../../support/depth";
import { TestVault } from "../../support/vault";
import { byKey, date, dealt, expectAgreement, KEYS, sample } from "./random";

interface Row {
  readonly day: number;
  readonly driver: string | null;
  readonly isDelete: boolean;
  /** The row's sequence, or the day of its delivery. */
  readonly rank: number;
}

const [DAYS, DRIVERS, LOADS] = [[1, 2, 3, 4], ["X", "Y", "Z"], 3];

const model = (source: object) => ({
  sources: {
    crews: {
      appliedAt: "at",
      deletedWhen: "gone",
      columns: { id: "varchar", driver: "varchar", gone: "boolean", seq: "integer", taken: "date", at: "date" },
      ...source,
    },
  },
  hubs: { van: { keys: ["id"] }, driver: { keys: ["driver"] } },
  links: { crew: { hubs: ["van", "driver"] } },
  satellites: { crew: { kind: "effectivity", link: "crew", source: "crews", drivingKey: ["van"], partners: "many" } },
});

/** For each day, the open partners with their first days. */
function expected(rows: readonly Row[], byDelivery: boolean): string[] {
  const since = new Map<string, number>();
  return DAYS.flatMap((day) => {
    const today = rows.filter((row) => row.day === day);
    const listed = today.filter(({ driver, isDelete }) => !isDelete || driver === null);
    for (const name of DRIVERS) {
      const rank = Math.max(...listed.filter(({ driver }) => driver === name).map((row) => row.rank));
      const against = today.filter(({ driver, isDelete }) =>
        driver === name ? isDelete : driver === null || (!isDelete && (byDelivery || rank === -Infinity)),
      );
      if (against.some((row) => row.rank > rank)) since.delete(name);
      else if (rank > -Infinity && !since.has(name)) since.set(name, day);
    }
    return [...since].map(([name, first]) => `${day} ${name} ${first}`).sort();
  });
}

const row = fc.record({
  day: fc.constantFrom(...DAYS),
  driver: fc.constantFrom(...DRIVERS, ...DRIVERS, null),
  isDelete: fc.constantFrom(false, false, false, true),
  rank: fc.integer({ min: 1, max: 3 }),
});

test.each(
  sampled(
    [
      ["kappa", { extractedAt: "taken" }],
      ["kappa", {}],
      ["standard", {}],
      ["standard", { orderBy: "seq" }],
    ],
    { step: 4 },
  ),
)("lists of partners in %s mode, with %j", async (mode, source) => {
  const isRanked = Object.keys(source).length > 0;
  // Of a row and its delete that nothing ranks, the later load is a correction. So there are none.
  const rows = fc.uniqueArray(
    row.map((each) => (isRanked ? each : { ...each, rank: 1 })),
    { maxLength: 9, selector: ({ day, driver, rank }) => `${day} ${driver} ${rank}` },
  );
  const histories = sample(
    rows.chain((all) => dealt(all, LOADS)),
    KEYS / 2,
  );
  const delivery = (load: number) => ({
    crews: histories.flatMap((history, key) =>
      history[load]!.map(({ day, driver, isDelete, rank }) => [key, driver, isDelete, rank, date(rank), date(day)]),
    ),
  });
  await TestVault.use(model(source), { mode }, async (vault) => {
    for (let load = 0; load < LOADS; load++) await vault.load(delivery(load));
    const again = await vault.load(delivery(0));
    expect(again.totals.inserted).toBe(0);

    const open = DAYS.map(
      (day) => `SELECT h.ID, '${day} ' || d.DRIVER || ' ' || DAY(s.DV_START_DATE) FROM VH_SAT_CREW s
        JOIN LNK_CREW l ON l.DV_HASHKEY_LNK_CREW = s.DV_HASHKEY_LNK_CREW
        JOIN HUB_VAN h ON h.DV_HASHKEY_HUB_VAN = l.DV_HASHKEY_HUB_VAN
        JOIN HUB_DRIVER d ON d.DV_HASHKEY_HUB_DRIVER = l.DV_HASHKEY_HUB_DRIVER
        WHERE s.DV_APPLIED_TIMESTAMP <= '${date(day)}' AND s.DV_APPLIED_TIMESTAMP_END > '${date(day)}' AND YEAR(s.DV_END_DATE) = 9999`,
    );
    const found = await byKey(vault, open.join(" UNION ALL "));
    expectAgreement(
      histories,
      (key) => found(key),
      (history) => expected(history.flat(), "extractedAt" in source),
    );
    expect(await audit(vault.connection, vault.plan, vault.plan.vault.satellites)).toEqual([]);

    await vault.query("UPDATE SAT_CREW SET DV_DRIVING_KEY = DV_HASHKEY_LNK_CREW");
    const findings = await audit(vault.connection, vault.plan, vault.plan.vault.satellites);
    expect(findings).toMatchObject([{ message: expect.stringContaining("the driving key does not match") }]);
  });
});
