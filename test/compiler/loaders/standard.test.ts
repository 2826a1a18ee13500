import fc from "fast-check";
import { audit } from "../../../operations/audit";
import { sampled } from "../../support/depth";
import { MODES, TestVault } from "../../support/vault";
import {
  batches,
  byKey,
  date,
  DAY,
  day,
  DAYS,
  dealt,
  expectAgreement,
  LOAD_NUMBER,
  OF_HUB,
  readings,
  sample,
} from "./random";
import { type Incoming, ReferenceKey } from "./reference";

const LOADS = 5;
const payload = fc.constantFrom("A", "B", "C", "null");

function model(source: object = {}, satellite: object = {}): object {
  const columns = { id: "number", value: "varchar", at: "date", seq: "number" };
  return {
    sources: { feed: { appliedAt: "at", badRows: "quarantine", columns, ...source } },
    hubs: { item: { keys: ["id"], sources: { feed: ["id"] } } },
    satellites: { item: { hub: "item", source: "feed", attributes: ["value"], ...satellite } },
  };
}

function rowsOf(histories: readonly Incoming[][][], load: number): unknown[][] {
  return histories.flatMap((history, key) =>
    history[load]!.map((row) => [
      key,
      row.payload === "null" ? null : row.payload,
      date(row.day),
      row.sequence ?? null,
    ]),
  );
}

async function loadAll(vault: TestVault, histories: readonly Incoming[][][]): Promise<void> {
  for (let load = 0; load < LOADS; load++) await vault.load({ feed: rowsOf(histories, load) });
}

function reference(history: readonly Incoming[][]): ReferenceKey {
  const key = new ReferenceKey();
  history.forEach((batch, load) => key.load(load, batch));
  return key;
}

const timeline = (vault: TestVault) => byKey(vault, `SELECT h.ID, ${DAY}, s.VALUE FROM VH_SAT_ITEM ${OF_HUB}`);

/** One payload for each day and sequence, so that the sequence always settles an instant. */
const orderedRows = fc.uniqueArray(fc.record({ day, payload, sequence: fc.nat(3) }), {
  maxLength: 9,
  selector: (row) => `${row.day} ${row.sequence}`,
});

describe.each(sampled(MODES, { first: 1 }))("a standard satellite in %s mode", (mode) => {
  test("stores what the reference does, through corrections, conflicts, late rows and replays", async () => {
    const histories = sample(batches(fc.record({ day, payload }), LOADS, 4));
    const expected =
      <T>(read: (key: ReferenceKey) => T) =>
      (history: Incoming[][]) =>
        read(reference(history));

    await TestVault.use(model(), { mode }, async (vault) => {
      await loadAll(vault, histories);
      const stored = await byKey(vault, `SELECT h.ID, ${DAY}, r.LOAD, s.VALUE FROM SAT_ITEM ${OF_HUB} ${LOAD_NUMBER}`);
      expectAgreement(
        histories,
        stored,
        expected((key) => key.stored.map((r) => `${r.day} ${r.load} ${r.payload}`).sort()),
      );
      expectAgreement(
        histories,
        await timeline(vault),
        expected((key) => key.timeline().map((row) => row.join(" "))),
      );

      const current = await byKey(vault, `SELECT h.ID, s.VALUE FROM VC_SAT_ITEM ${OF_HUB}`);
      expectAgreement(
        histories,
        current,
        expected((key) =>
          key
            .timeline()
            .slice(-1)
            .map(([, value]) => value),
        ),
      );

      const conflicts = "SELECT DISTINCT ROW_DATA:ID::VARCHAR, DAY(APPLIED_TIMESTAMP) FROM UTILITIES.DV_QUARANTINE";
      expectAgreement(
        histories,
        await byKey(vault, conflicts),
        expected((key) => [...key.conflicts].map(String).sort()),
      );

      expect(await audit(vault.connection, vault.plan, vault.plan.vault.satellites)).toEqual([]);

      const hub = await byKey(vault, "SELECT ID, DAY(DV_APPLIED_TIMESTAMP), DAY(LAST_SEEN_DATE) FROM HUB_ITEM");
      expectAgreement(histories, hub, (history) => {
        const days = history.map((batch) => batch.map((row) => row.day)).filter((batch) => batch.length > 0);
        return days[0] ? [`${Math.min(...days[0])} ${Math.max(...days.flat())}`] : [];
      });
    });
  });

  test("lets the greatest orderBy win, in whichever load it comes", async () => {
    const histories = sample(orderedRows.chain((rows) => dealt(rows, LOADS)));
    await TestVault.use(model({ orderBy: "seq", badRows: "fail" }), { mode }, async (vault) => {
      await loadAll(vault, histories);
      const actual = await timeline(vault);
      expectAgreement(
        histories,
        (key) => readings(actual(key)),
        (history) => DAYS.map((when) => reference(history).on(when) ?? "-"),
      );
    });
  });

  test.each([
    ["without orderBy", {}, fc.uniqueArray(fc.record({ day, payload }), { maxLength: 6, selector: (row) => row.day })],
    ["with orderBy", { orderBy: "seq" }, orderedRows],
  ])("with lateRows: repair %s, reads as the source said however it was dealt", async (_, source, truth) => {
    const histories = sample((truth as fc.Arbitrary<Incoming[]>).chain((rows) => dealt(rows, LOADS)));
    await TestVault.use(model({ ...source, badRows: "fail" }, { lateRows: "repair" }), { mode }, async (vault) => {
      await loadAll(vault, histories);
      const actual = await timeline(vault);
      expectAgreement(
        histories,
        (key) => readings(actual(key)),
        (history) => {
          const rows = history.flat().sort((a, b) => a.day - b.day || (a.sequence ?? 0) - (b.sequence ?? 0));
          return readings(rows.map((row) => `${row.day} ${row.payload}`));
        },
      );
      expect((await vault.load({ feed: rowsOf(histories, 0) })).totals.inserted).toBe(0);
    });
  });
});
