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
  dealt,
  expectAgreement,
  LOAD_NUMBER,
  OF_HUB,
  OF_PAIR,
  readings,
  sample,
} from "./random";
import { ReferenceKey } from "./reference";

const LOADS = 4;
const EACH_LOAD = Array.from({ length: LOADS }, (_, load) => load);
const COLUMNS = { id: "number", value: "varchar", at: "date", op: "varchar" };

function model(source: object, satellites: object): object {
  return {
    sources: { feed: { appliedAt: "at", columns: COLUMNS, ...source } },
    hubs: { item: { keys: ["id"], sources: { feed: ["id"] } } },
    satellites: Object.fromEntries(
      Object.entries(satellites).map(([name, rest]) => [name, { hub: "item", source: "feed", ...rest }]),
    ),
  };
}

function partnerModel(source: object): object {
  return {
    sources: { feed: { appliedAt: "at", columns: COLUMNS, ...source } },
    hubs: { item: { keys: ["id"] }, partner: { keys: ["name"] } },
    links: { pair: { hubs: ["item", "partner"], sources: { feed: { item: ["id"], partner: ["value"] } } } },
    satellites: { pair: { kind: "effectivity", link: "pair", source: "feed", drivingKey: ["item"] } },
  };
}

const storedRows = (vault: TestVault, table: string, values: string) =>
  byKey(vault, `SELECT h.ID, ${DAY}, r.LOAD, ${values} FROM ${table} ${OF_HUB} ${LOAD_NUMBER}`);

describe.each(sampled(MODES))("in %s mode", (mode) => {
  test("sets, dependent children, events and sightings are stored as the reference says", async () => {
    const histories = sample(batches(fc.record({ day, value: fc.constantFrom("A", "B", null) }), LOADS, 5));
    const satellites = {
      sets: { kind: "multiActive", attributes: ["value"] },
      children: { kind: "dependentChild", childKeys: ["value"], attributes: ["op"] },
      events: { kind: "nonHistorized", attributes: ["value"] },
      seen: { kind: "recordTracking" },
    };
    const op = (when: number): string => (when % 3 === 0 ? "X" : "Y");
    type History = (typeof histories)[number];
    const firstLoads = (history: History, line: (row: History[0][0], load: number | "") => string): string[] => {
      const first = new Map<string, string>();
      history.forEach((batch, load) =>
        batch.forEach((row) => first.has(line(row, "")) || first.set(line(row, ""), line(row, load))),
      );
      return [...first.values()].sort();
    };

    await TestVault.use(model({}, satellites), { mode }, async (vault) => {
      for (const load of EACH_LOAD) {
        await vault.load({
          feed: histories.flatMap((h, key) => h[load]!.map((r) => [key, r.value, date(r.day), op(r.day)])),
        });
      }
      expectAgreement(histories, await storedRows(vault, "SAT_SETS", "s.VALUE"), (history) => {
        const key = new ReferenceKey();
        const asSet = (members: string[]): string => [...new Set(members)].sort().join();
        history.forEach((batch, load) => {
          const sets = [...new Set(batch.map((row) => row.day))].map((when) => ({
            day: when,
            payload: asSet(batch.filter((row) => row.day === when).map((row) => String(row.value))),
          }));
          // Sets that were seen, and now come together, stand for the last of them.
          const unmixed = sets.map((set) => {
            const members = set.payload.split(",");
            const within = key.seenFor(set.day).filter((seen) => seen.split(",").every((m) => members.includes(m)));
            return asSet(within.join().split(",")) === set.payload ? { ...set, payload: within.at(-1)! } : set;
          });
          key.load(load, unmixed);
        });
        return key.stored.flatMap((set) => set.payload.split(",").map((v) => `${set.day} ${set.load} ${v}`)).sort();
      });
      expectAgreement(histories, await storedRows(vault, "SAT_CHILDREN", "s.VALUE, s.OP"), (history) =>
        ["A", "B", null]
          .flatMap((child) => {
            const key = new ReferenceKey();
            history.forEach((batch, load) =>
              key.load(
                load,
                batch.filter((r) => r.value === child).map((r) => ({ day: r.day, payload: op(r.day) })),
              ),
            );
            return key.stored.map((row) => `${row.day} ${row.load} ${child} ${row.payload}`);
          })
          .sort(),
      );
      expectAgreement(histories, await storedRows(vault, "SAT_EVENTS", "s.VALUE"), (history) =>
        firstLoads(history, (row, load) => `${row.day} ${load} ${row.value}`),
      );
      expectAgreement(histories, await storedRows(vault, "SAT_SEEN", "'seen'"), (history) =>
        firstLoads(history, (row, load) => `${row.day} ${load} seen`),
      );
      expect(await audit(vault.connection, vault.plan, vault.plan.vault.satellites)).toEqual([]);
    });
  });

  test("a status follows full extracts, of which several may land at once and some again", async () => {
    const extracts = [[1], [2, 3], [3, 4], [5, 6], [1, 2, 3, 4, 5, 6]];
    const presences = sample(fc.uniqueArray(day, { maxLength: 6 }));
    await TestVault.use(model({ extract: "full" }, { status: { kind: "status" } }), { mode }, async (vault) => {
      for (const days of extracts) {
        const rowsOf = (present: number[], key: number) =>
          present.filter((d) => days.includes(d)).map((d) => [key, null, date(d), null]);
        await vault.load({ feed: presences.flatMap(rowsOf) });
      }
      const actual = await byKey(
        vault,
        `SELECT h.ID, ${DAY}, s.DV_STATUS FROM SAT_STATUS ${OF_HUB} WHERE h.ID IS NOT NULL`,
      );
      expectAgreement(presences, actual, (present) =>
        [1, 2, 3, 4, 5, 6]
          .filter((when) => present.includes(when) !== present.includes(when - 1))
          .map((when) => `${when} ${present.includes(when) ? "I" : "D"}`),
      );
    });
  });

  test("a status follows deletedWhen in any order, and present beats deleted at one instant", async () => {
    const instant = fc.record({ day, ops: fc.constantFrom(["I"], ["D"], ["D", "I"]) });
    const histories = sample(
      fc.uniqueArray(instant, { maxLength: 6, selector: (i) => i.day }).chain((all) => dealt(all, LOADS)),
    );
    await TestVault.use(model({ deletedWhen: "op = 'D'" }, { status: { kind: "status" } }), { mode }, async (vault) => {
      for (const load of EACH_LOAD) {
        await vault.load({
          feed: histories.flatMap((h, key) => h[load]!.flatMap((i) => i.ops.map((op) => [key, null, date(i.day), op]))),
        });
      }
      const actual = await byKey(vault, `SELECT h.ID, ${DAY}, s.DV_STATUS FROM VH_SAT_STATUS ${OF_HUB}`);
      expectAgreement(
        histories,
        (key) => readings(actual(key)),
        (history) =>
          readings(
            history
              .flat()
              .map((i) => `${i.day} ${i.ops.at(-1)}`)
              .sort(),
          ),
      );
    });
  });

  test("effectivity opens and closes partners that arrive in order, and a reread adds nothing", async () => {
    const timelines = sample(fc.array(fc.constantFrom("X", "Y", null, "absent"), { minLength: 6, maxLength: 6 }));
    await TestVault.use(partnerModel({ extract: "full" }), { mode }, async (vault) => {
      for (const days of [[1], [2, 3], [4], [4, 5, 6], [1, 2, 3, 4, 5, 6]]) {
        const rowsOf = (partners: (string | null)[], key: number) =>
          days.filter((d) => partners[d - 1] !== "absent").map((d) => [key, partners[d - 1], date(d), null]);
        await vault.load({ feed: timelines.flatMap(rowsOf) });
      }
      const query = `SELECT h.ID, ${DAY}, p.NAME, DAY(s.DV_START_DATE), DAY(s.DV_END_DATE) FROM SAT_PAIR ${OF_PAIR}`;
      expectAgreement(timelines, await byKey(vault, query), (partners) => {
        const rows: string[] = [];
        let open = { partner: "absent" as string | null, since: 0 };
        partners.forEach((partner, index) => {
          if (partner === open.partner) return;
          if (open.partner !== "absent") rows.push(`${index + 1} ${open.partner} ${open.since} ${index + 1}`);
          open = { partner, since: index + 1 };
          if (partner !== "absent") rows.push(`${index + 1} ${partner} ${index + 1} 31`);
        });
        return rows.sort();
      });
    });
  });

  test.each(["delta", "full"])(
    "a driving key never has two open partners, whatever a %s source sends",
    async (extract) => {
      const row = fc.record({
        day,
        partner: fc.constantFrom("X", "Y", "Z", null),
        op: fc.constantFrom("I", "I", "I", "D"),
      });
      const histories = sample(batches(row, LOADS, 3));
      const source = { extract, deletedWhen: "op = 'D'", badRows: "quarantine" };
      await TestVault.use(partnerModel(source), { mode }, async (vault) => {
        for (const load of EACH_LOAD) {
          await vault.load({
            feed: histories.flatMap((h, key) => h[load]!.map((r) => [key, r.partner, date(r.day), r.op])),
          });
          const open = await byKey(
            vault,
            `SELECT h.ID, p.NAME FROM VC_SAT_PAIR ${OF_PAIR} WHERE YEAR(s.DV_END_DATE) = 9999`,
          );
          expect(histories.some((_, key) => open(key).length === 1)).toBe(true);
          expectAgreement(
            histories,
            (key) => (open(key).length > 1 ? open(key) : []),
            () => [],
          );
        }
        expect(await audit(vault.connection, vault.plan, vault.plan.vault.satellites)).toEqual([]);
      });
    },
  );
});
