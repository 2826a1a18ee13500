// Rows arrive in any order, and the greatest `seq` of a day corrects the others. The reference never sees the vault.
import fc from "fast-check";
import { auditVault } from "../../../operations/audit/vault";
import { TestVault } from "../../support/vault";
import { DAYS, byKey, date, day, sample } from "../loaders/random";

const LOADS = 2;
const HUB_DAY = 3;

const feed = (columns: object, more = {}) => ({
  appliedAt: "at",
  orderBy: "seq",
  columns: { ...columns, at: "date", seq: "number" },
  ...more,
});
const marts = (suffix: string, targetLag?: string) => {
  const van = { hub: "van", attributes: { body: ["colour"], home: ["city"] }, status: "alive", targetLag };
  const dimensions = { van: `van${suffix}`, depot: `depot${suffix}` };
  return {
    dimensions: {
      [`van${suffix}`]: { ...van, type: 2 },
      [`now${suffix}`]: van,
      [`depot${suffix}`]: { hub: "depot", targetLag },
    },
    facts: { [`fares${suffix}`]: { satellite: "fare", measures: ["fare"], at: "driven", dimensions, targetLag } },
  };
};
const [views, dynamic] = [marts(""), marts("_dynamic", "1 hour")];
const MODEL = {
  sources: {
    fleet: feed({ van: "number" }),
    bodies: feed({ van: "number", value: "varchar", km: "number" }),
    homes: feed({ van: "number", value: "varchar" }),
    lives: feed({ van: "number", value: "varchar" }, { deletedWhen: "value IS NULL" }),
    bases: feed({ van: "number", value: "varchar" }, { deletedWhen: "value IS NULL" }),
    trips: feed({ trip: "number", van: "number", fare: "number", driven: "date" }),
  },
  hubs: {
    van: { keys: ["van"], sources: { fleet: ["van"] } },
    depot: { keys: ["depot"], sources: { bases: ["value"] } },
    trip: { keys: ["trip"], load: false },
  },
  links: {
    base: { hubs: ["van", "depot"], sources: { bases: { van: ["van"], depot: ["value"] } } },
    run: { hubs: ["trip", "van"], sources: { trips: { trip: ["trip"], van: ["van"] } } },
  },
  satellites: {
    body: { hub: "van", source: "bodies", attributes: { colour: "value", km: "km" }, lateRows: "repair" },
    home: { hub: "van", source: "homes", attributes: { city: "value" }, lateRows: "repair" },
    alive: { kind: "status", hub: "van", source: "lives" },
    based: { kind: "effectivity", link: "base", source: "bases", drivingKey: ["van"] },
    fare: { link: "run", source: "trips", attributes: ["fare", "driven"], lateRows: "repair" },
  },
  dimensions: { ...views.dimensions, ...dynamic.dimensions },
  facts: { ...views.facts, ...dynamic.facts },
};

interface Row {
  day: number;
  load: number;
  value: string | null;
}

const load = fc.nat(LOADS - 1);
const rows = fc.array(fc.record({ day, load, value: fc.constantFrom("A", "B", null) }), { maxLength: 5 });
const trips = fc.array(fc.record({ day, load, driven: day, fare: fc.nat(99) }), { minLength: 1, maxLength: 3 });
const vans = sample(fc.record({ bodies: rows, homes: rows, lives: rows, bases: rows, trips })).map((van) => ({
  ...van,
  // A key is there before it is deleted.
  lives: van.lives.map((row) => (row.day === firstDay(van.lives) ? { ...row, value: "A" } : row)),
}));
type Van = (typeof vans)[number];

function firstDay(all: readonly Row[]): number {
  return Math.min(...all.map((row) => row.day));
}

/** A row's place in its list is its `seq`. */
const inForce = <Dated extends { day: number }>(all: readonly Dated[], when: number): Dated | undefined =>
  all.toSorted((a, b) => a.day - b.day).findLast((row) => row.day <= when);

function versionsOf({ bodies, homes, lives }: Van): { from: number; state: string }[] {
  const stateOn = (when: number): string =>
    [inForce(bodies, when)?.value ?? null, inForce(homes, when)?.value ?? null, inForce(lives, when)?.value === null]
      .map(String)
      .join(" ");
  const first = firstDay([...bodies, ...homes, ...lives]);
  if (first === Infinity) return [{ from: HUB_DAY, state: stateOn(HUB_DAY) }];
  const changes = DAYS.filter((when) => when === first || (when > first && stateOn(when) !== stateOn(when - 1)));
  return changes.map((from) => ({ from, state: stateOn(from) }));
}

function depotOf({ bases }: Van, when: number): string | null {
  const opened = DAYS.find((each) => inForce(bases, each)?.value);
  return opened === undefined ? null : inForce(bases, Math.max(when, opened))!.value;
}

let vault: TestVault;
beforeAll(async () => {
  vault = await TestVault.deploy(MODEL, { orphans: "pass" });
  for (let turn = 0; turn < LOADS; turn++) {
    const landed = (source: keyof Van): object[] =>
      vans.flatMap((history, van) =>
        history[source].flatMap((row, seq) => {
          const own = "fare" in row ? { trip: van, fare: row.fare, driven: date(row.driven) } : { value: row.value };
          return row.load === turn
            ? { ...own, van, seq, at: date(row.day), ...(source === "bodies" && { km: seq }) }
            : [];
        }),
      );
    const sources = (["bodies", "homes", "lives", "bases", "trips"] as const).map((name) => [name, landed(name)]);
    await vault.load({
      fleet: vans.map((_, van) => ({ van, at: date(HUB_DAY), seq: 0 })),
      ...Object.fromEntries(sources),
    });
  }
});
afterAll(() => vault.close());

describe.each([
  ["a view", ""],
  ["a dynamic table", "_dynamic"],
])("as %s", (_, suffix) => {
  test("a type 2 dimension has a row for each change, and a type 1 dimension the last of them", async () => {
    const versions = await byKey(
      vault,
      `SELECT van, valid_from::DATE, valid_to::DATE, is_current, colour, city, is_deleted FROM MARTS.DIM_VAN${suffix}`,
    );
    const current = await byKey(vault, `SELECT van, colour, city, is_deleted FROM MARTS.DIM_NOW${suffix}`);
    vans.forEach((van, key) => {
      const all = versionsOf(van);
      const expected = all.map(({ from, state }, index) => {
        const next = all[index + 1];
        return `${date(from)} ${next ? date(next.from) : "9999-12-31"} ${!next} ${state}`;
      });
      expect([van, versions(key), current(key)]).toEqual([van, expected, [all.at(-1)!.state]]);
    });
  });

  test("a fact joins the version and the partner of its time, and sums to what its satellite does", async () => {
    const joined = `MARTS.FCT_FARES${suffix} f
      JOIN MARTS.DIM_VAN${suffix} v ON v.van${suffix}_key = f.van_key
      JOIN MARTS.DIM_DEPOT${suffix} d ON d.depot${suffix}_key = f.depot_key`;
    const found = await byKey(vault, `SELECT v.van, f.date_key, f.fare, v.valid_from::DATE, d.depot FROM ${joined}`);
    vans.forEach((van, key) => {
      const { driven, fare } = inForce(van.trips, Infinity)!;
      const all = versionsOf(van);
      const { from } = all.findLast((version) => version.from <= driven) ?? all[0]!;
      expect([van, found(key)]).toEqual([van, [`${date(driven)} ${fare} ${date(from)} ${depotOf(van, driven)}`]]);
    });
    expect(await vault.query(`SELECT COUNT(*), SUM(fare) FROM ${joined}`)).toEqual(
      await vault.query("SELECT COUNT(*), SUM(fare) FROM VC_SAT_FARE"),
    );
  });
});

test("the dynamic tables refresh incrementally", async () => {
  await vault.query("SHOW DYNAMIC TABLES IN SCHEMA MARTS");
  const modes = await vault.query('SELECT "refresh_mode" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))');
  expect(modes.flat()).toEqual(Array(4).fill("INCREMENTAL"));
});

test("the audit finds every grain sound", async () => {
  const tables = ["DIM_VAN", "FCT_FARES"];
  expect(await auditVault(vault.connection, vault.plan, { tables })).toEqual({ tables: 2, findings: [] });
});
