// A PIT on a link, over one plain satellite and two of dependent children.
import fc from "fast-check";
import { checkModel } from "../../../compiler/model";
import { auditVault } from "../../../operations/audit/vault";
import { merged } from "../../support/models";
import { TestVault } from "../../support/vault";
import { batches, sample } from "../loaders/random";
import { clockOf, dayOf, snapshotDates, sorted } from "./timeline";

const SOURCES = ["terms", "amounts", "states"] as const;
const columns = { buyer: "number", seller: "varchar", pos: "number", value: "varchar", seq: "number", at: "date" };
const keys = { buyer: ["buyer"], seller: ["seller"] };
const children = { kind: "dependentChild", childKeys: ["pos"] };
const pit = { link: "deal", satellites: SOURCES, snapshots: { from: dayOf(0), every: ["day"] } };
const MODEL = {
  vault: { name: "test", database: "TEST" },
  sources: Object.fromEntries(SOURCES.map((name) => [name, { appliedAt: "at", orderBy: "seq", columns }])),
  hubs: { party: { keys: ["party"] } },
  links: { deal: { hubs: { buyer: "party", seller: "party" }, sources: { terms: keys } } },
  satellites: {
    terms: { link: "deal", source: "terms", attributes: { term: "value" } },
    amounts: { link: "deal", source: "amounts", keys, attributes: { amount: "value" }, ...children },
    states: { link: "deal", source: "states", keys, attributes: { state: "value" }, ...children },
  },
  pits: { built: pit, dynamic: { ...pit, targetLag: "1 hour" } },
};

const TODAYS = [3, 6];
const row = fc.record({
  source: fc.constantFrom(...SOURCES),
  pos: fc.constantFrom(1, 2, null),
  day: fc.integer({ min: -1, max: 5 }),
});
// Each row has a value of its own, so that every one is a change.
const deals = sample(batches(row, TODAYS.length, 4), 60).map((loads) =>
  loads
    .flatMap((rows, load) => rows.map((each) => ({ ...each, load })))
    .map((each, seq) => ({ ...each, seq, value: `v${seq}` })),
);

function expected(loads: number, date: string): unknown[][] {
  return deals.flatMap((all, buyer) => {
    const known = all.filter(({ load, day }) => load < loads && dayOf(day) <= date).sort((a, b) => a.day - b.day);
    const valueOf = (source: string, pos?: number | null): string | null =>
      known.findLast((each) => each.source === source && (pos === undefined || each.pos === pos))?.value ?? null;
    const lines = new Set(known.flatMap(({ source, pos }) => (source === "terms" ? [] : [pos])));
    if (known.length > 0 && lines.size === 0) lines.add(null);
    return [...lines].map((pos) => [
      date,
      buyer,
      "S",
      pos,
      valueOf("terms"),
      valueOf("amounts", pos),
      valueOf("states", pos),
    ]);
  });
}

test("run by run and as a dynamic table, it shows each child as the rows say it was", () =>
  TestVault.use(MODEL, {}, async (vault) => {
    const goTo = clockOf(vault);
    for (const [load, today] of TODAYS.entries()) {
      goTo(today);
      const landed = (name: string): object[] =>
        deals.flatMap((rows, buyer) =>
          rows
            .filter((each) => each.source === name && each.load === load)
            .map(({ pos, value, seq, day }) => ({ buyer, seller: "S", pos, value, seq, at: dayOf(day) })),
        );
      await vault.load(Object.fromEntries(SOURCES.map((name) => [name, landed(name)])));
      const rows = sorted(snapshotDates("day", today).flatMap((date) => expected(load + 1, date)));
      for (const name of load === 0 ? ["BUILT"] : ["BUILT", "DYNAMIC"]) {
        const query = `SELECT snapshot_date, buyer_party, seller_party, pos, term, amount, state FROM VP_PIT_${name}_DAILY`;
        expect(sorted(await vault.query(query))).toEqual(rows);
      }
    }
    expect((await auditVault(vault.connection, vault.plan, { tables: ["PIT_BUILT_DAILY"] })).findings).toEqual([]);
  }));

test.each([
  [{ satellites: { states: { childKeys: ["seq"] } } }, 'by pos NUMBER(38,0), and "states" by seq'],
  [{ pits: { built: { hub: "party" } } }, "names both a hub and a link"],
  [{ pits: { built: { link: null } } }, "has no parent"],
])("%j is refused", (change, words) => {
  expect(checkModel(merged(MODEL, change)).problems[0]?.message).toContain(words);
});
