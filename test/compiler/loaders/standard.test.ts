import fc from "fast-check";
import { audit } from "../../../cli/audit";
import { MODES, TestVault } from "../../support/vault";
import { batches, byKey, date, DAY, day, dealt, expectAgreement, LOAD_NUMBER, OF_HUB, sample } from "./random";
import { type Incoming, ReferenceKey } from "./reference";

const LOADS = 5;
const DAYS = [1, 2, 3, 4, 5, 6];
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

/** What each day reads as, from lines of `day payload`. */
function readings(lines: readonly string[]): string[] {
  return DAYS.map((when) => lines.findLast((line) => Number(line[0]) <= when)?.slice(2) ?? "-");
}

/** One payload for each day and sequence, so that the sequence always settles an instant. */
const orderedRows = fc.uniqueArray(fc.record({ day, payload, sequence: fc.nat(3) }), {
  maxLength: 9,
  selector: (row) => `${row.day} ${row.sequence}`,
});

describe.each(MODES)("a standard satellite in %s mode", (mode) => {
  test("stores what the reference does, through corrections, conflicts, late rows and replays", async () => {
    const histories = sample(batches(fc.record({ day, payload }), LOADS, 4));
    const decided =
      <T>(read: (key: ReferenceKey) => T) =>
      (history: Incoming[][]) => {
        const key = reference(history);
        return key.isDecided ? read(key) : undefined;
      };
    expect(histories.filter(decided(() => true)).length).toBeGreaterThan(histories.length * 0.8);

    await TestVault.use(model(), { mode }, async (vault) => {
      await loadAll(vault, histories);
      const stored = await byKey(vault, `SELECT h.ID, ${DAY}, r.LOAD, s.VALUE FROM SAT_ITEM ${OF_HUB} ${LOAD_NUMBER}`);
      expectAgreement(
        histories,
        stored,
        decided((key) => key.stored.map((r) => `${r.day} ${r.load} ${r.payload}`).sort()),
      );
      expectAgreement(
        histories,
        await timeline(vault),
        decided((key) => key.timeline().map((row) => row.join(" "))),
      );

      const current = await byKey(vault, `SELECT h.ID, s.VALUE FROM VC_SAT_ITEM ${OF_HUB}`);
      expectAgreement(
        histories,
        current,
        decided((key) =>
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
        decided((key) => [...key.conflicts].map(String).sort()),
      );

      expect(await audit(vault.connection, vault.plan, vault.plan.vault.satellites)).toEqual([]);

      const hub = await byKey(vault, "SELECT ID, DAY(DV_APPLIED_TIMESTAMP), DAY(LAST_SEEN_DATE) FROM HUB_ITEM");
      expectAgreement(histories, hub, (history) => {
        const days = history.map((batch) => batch.map((row) => row.day)).filter((batch) => batch.length > 0);
        return days[0] ? [`${Math.min(...days[0])} ${Math.max(...days.flat())}`] : [];
      });
    });
  });

  test("adds nothing when everything is read again, corrections of the newest instant included", async () => {
    const steps = fc.array(fc.record({ advances: fc.boolean(), payload }), { minLength: LOADS, maxLength: LOADS });
    const histories = sample(steps).map((history) => {
      let today = 1;
      return history.map(({ advances, payload }) => [{ day: (today += Number(advances)), payload }]);
    });
    await TestVault.use(model({ badRows: "fail" }), { mode }, async (vault) => {
      await loadAll(vault, histories);
      const before = await timeline(vault);
      const everything = Array.from({ length: LOADS }, (_, load) => rowsOf(histories, load)).flat();
      const { totals } = await vault.load({ feed: everything });
      expectAgreement(histories, await timeline(vault), (_, key) => before(key));
      expect(totals.inserted).toBe(0);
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
