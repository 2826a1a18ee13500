// A status or effectivity satellite that gets its rows in any order reads as one that got them all at once.
import fc from "fast-check";
import { audit } from "../../../operations/audit";
import { sampled } from "../../support/depth";
import { TestVault } from "../../support/vault";
import { backload, feed, loadAfterFailure, model, PRESENCE, type Row } from "./every-kind";
import { byKey, date, DAY, day, DAYS, dealt, expectAgreement, KEYS, OF_HUB, OF_PAIR, readings, sample } from "./random";

const LOADS = 4;
const value = fc.constantFrom("X", "Y", "Z", null);
const op = fc.constantFrom<"I" | "D">("I", "I", "D");

/** For each day, the key's status and its open links with their starts. Then the periods that have ended. */
async function story(vault: TestVault): Promise<(key: number) => unknown> {
  const status = await byKey(vault, `SELECT h.ID, ${DAY}, s.DV_STATUS FROM VH_SAT_STATUS ${OF_HUB}`);
  const periods = ["SAT_PAIR", "SAT_ANY_PAIR"].flatMap((table) => [
    ...DAYS.map(
      (when) => `SELECT h.ID, '${table} on ${when}', p.NAME, DAY(s.DV_START_DATE), NULL FROM VH_${table} ${OF_PAIR}
        WHERE s.DV_APPLIED_TIMESTAMP <= '${date(when)}' AND s.DV_APPLIED_TIMESTAMP_END > '${date(when)}' AND YEAR(s.DV_END_DATE) = 9999`,
    ),
    `SELECT h.ID, '${table}', p.NAME, DAY(s.DV_START_DATE), DAY(s.DV_END_DATE) FROM VC_${table} ${OF_PAIR}
      WHERE s.DV_START_DATE < s.DV_END_DATE`,
  ]);
  const links = await byKey(vault, periods.join(" UNION ALL "));
  return (key) => [readings(status(key)), links(key)];
}

async function expectNoDifference(mode: string, source: object, histories: readonly Row[][][]): Promise<void> {
  const definition = model(source, { satellites: PRESENCE });
  const atOnce = await TestVault.use(definition, { mode }, async (vault) => {
    await vault.load(feed(histories.map((history) => history.flat())));
    expect(Number((await vault.query("SELECT COUNT(*) FROM VC_SAT_PAIR"))[0]![0])).toBeGreaterThan(
      histories.length / 2,
    );
    return story(vault);
  });
  await TestVault.use(definition, { mode }, async (vault) => {
    const delivery = (load: number) => feed(histories.map((history) => history[load]!));
    await vault.load(delivery(0));
    await loadAfterFailure(vault, delivery(1));
    await backload(vault, delivery(2));
    await vault.load(delivery(3));
    expectAgreement(histories, await story(vault), (_, key) => atOnce(key));
    const findings = await audit(vault.connection, vault.plan, vault.plan.vault.satellites);
    // These histories do delete partners that are not the open one.
    expect(findings.filter(({ message }) => !message.endsWith("the delete named another partner"))).toEqual([]);
  });
}

// Of two rows that contradict each other at one instant, the later load is a correction. So there are none.
test.each(sampled(["standard", "kappa"], { first: 1 }))("inserts and deletes in %s mode", async (mode) => {
  const rows = fc.uniqueArray(fc.record({ day, value, op }), { maxLength: 6, selector: (row) => row.day });
  await expectNoDifference(
    mode,
    {},
    sample(
      rows.chain((all) => dealt(all, LOADS)),
      KEYS / 2,
    ),
  );
});

test.each([
  ["standard", { orderBy: "seq" }],
  ["kappa", { extractedAt: "taken" }],
])("several rows of an instant in %s mode, with %j", async (mode, source) => {
  const rows = fc.uniqueArray(fc.record({ day: fc.integer({ min: 1, max: 3 }), value, op, sequence: fc.nat(3) }), {
    maxLength: 8,
    selector: (row) => `${row.day} ${row.sequence}`,
  });
  const delivered = rows.map((all) => all.map((row) => ({ ...row, taken: row.sequence + 10 })));
  await expectNoDifference(
    mode,
    source,
    sample(
      delivered.chain((all) => dealt(all, LOADS)),
      KEYS / 2,
    ),
  );
});

test.each([
  ["standard", { extract: "full" }, [[3], [2, 5], [1, 6], [4, 3]]],
  ["kappa", { extract: "full", extractedAt: "taken" }, [[6, 1], [3], [2, 4], [5]]],
])("full extracts in %s mode, with %j", async (mode, source, extracts) => {
  const rows = fc.uniqueArray(fc.record({ day, value, op }), { maxLength: 6, selector: (row) => row.day });
  const timed = (row: Row): Row => ("extractedAt" in source ? { ...row, day: 7 - row.day, taken: row.day } : row);
  const histories = sample(rows, KEYS / 2).map((all) =>
    extracts.map((days) => all.filter((row) => days.includes(row.day)).map(timed)),
  );
  await expectNoDifference(mode, source, histories);
});
