import fc from "fast-check";
import { sampled } from "../../support/depth";
import { TestVault } from "../../support/vault";
import { SUFFIXES, clockOf, dayOf, snapshotDates, sorted, type Cadence } from "./timeline";

const GHOST = ["0".repeat(40), "1900-01-01T00:00:00", "1900-01-01T00:00:00"];
const OPEN = "9999-12-31T00:00:00";

function modelWith(every: Cadence[], keep: object): object {
  const snapshots = { from: dayOf(0), every, keep };
  const pit = { hub: "van", satellites: ["colour", "crew"], snapshots };
  const bridge = { hub: "van", links: ["base", "site"], snapshots };
  const source = (...columns: string[]) => ({
    appliedAt: "at",
    columns: { ...Object.fromEntries(columns.map((name) => [name, "varchar"])), at: "timestamp_ntz" },
  });
  return {
    sources: { fleet: source("van", "colour", "depot"), crew: source("van", "name"), sites: source("depot", "town") },
    hubs: { van: { keys: ["van"] }, depot: { keys: ["depot"] }, town: { keys: ["town"] } },
    links: {
      base: { hubs: ["van", "depot"], sources: { fleet: { van: ["van"], depot: ["depot"] } } },
      site: { hubs: ["depot", "town"], sources: { sites: { depot: ["depot"], town: ["town"] } } },
    },
    satellites: {
      colour: { hub: "van", source: "fleet", attributes: ["colour"] },
      // Its rows may come before their hub's.
      crew: { kind: "multiActive", hub: "van", source: "crew", attributes: ["name"], orphans: "pass" },
      base: { kind: "effectivity", link: "base", source: "fleet", drivingKey: ["van"] },
    },
    pits: { built: pit, dynamic: { ...pit, targetLag: "1 hour" } },
    bridges: { built: bridge, dynamic: { ...bridge, targetLag: "1 hour" } },
  };
}

/** What the history views say was true at the end of each date. */
async function asOf(vault: TestVault, dates: string[]): Promise<{ PIT: string[]; BDG: string[] }> {
  const read = (query: string) => vault.query(query) as Promise<string[][]>;
  const real = "WHERE dv_recordsource NOT IN ('UNKNOWN', 'INVALID')";
  const span = "dv_applied_timestamp, dv_applied_timestamp_end";
  const vans = await read(`SELECT dv_hashkey_hub_van, dv_applied_timestamp FROM hub_van ${real}`);
  const histories = [
    await read(`SELECT dv_hashkey_hub_van, ${span}, dv_load_timestamp FROM vh_sat_colour`),
    await read(`SELECT dv_hashkey_hub_van, ${span}, dv_load_timestamp FROM vh_sat_crew`),
  ];
  const states = await read(`SELECT dv_hashkey_lnk_base, ${span}, dv_end_date FROM vh_sat_base`);
  const bases = await read(
    `SELECT dv_hashkey_hub_van, dv_hashkey_hub_depot, dv_hashkey_lnk_base FROM lnk_base ${real}`,
  );
  const sites = await read(
    `SELECT dv_hashkey_hub_depot, dv_hashkey_hub_town, dv_hashkey_lnk_site, dv_applied_timestamp FROM lnk_site ${real}`,
  );

  const [pit, bridge]: [unknown[][], unknown[][]] = [[], []];
  for (const date of dates) {
    const end = `${date}T24`;
    const versionOf = (history: string[][], key: unknown) =>
      history.find(([own, from, until]) => own === key && from! < end && end < until!);
    for (const [key, applied] of vans) {
      const versions = histories.map((history) => versionOf(history, key));
      if (applied! < end || versions.some(Boolean))
        pit.push([key, date, ...versions.flatMap((row) => (row ? [key, row[1], row[3]] : GHOST))]);
    }
    for (const base of bases.filter((row) => versionOf(states, row[2])?.[3] === OPEN)) {
      for (const [depot, town, site, applied] of sites)
        if (depot === base[1] && applied! < end) bridge.push([...base, town, site, date]);
    }
  }
  return { PIT: sorted(pit), BDG: sorted(bridge) };
}

const van = fc.constantFrom("V1", "V2", "V3", "V4");
const depot = fc.constantFrom("D1", "D2", null);
const instant = fc
  .tuple(fc.integer({ min: -2, max: 12 }), fc.constantFrom("00:00:00", "23:59:59.999"))
  .map(([day, time]) => `${dayOf(day)} ${time}`);
const steps = fc.array(
  fc.record({
    daysLater: fc.constantFrom(0, 1, 1, 2, 3, 7),
    fleet: fc.uniqueArray(fc.tuple(van, fc.constantFrom("red", "blue"), depot, instant), {
      minLength: 1,
      maxLength: 3,
      selector: (row) => row[0] + row[3],
    }),
    crew: fc.array(fc.tuple(van, fc.constantFrom("Ada", "Bo"), instant), { maxLength: 2 }),
    sites: fc.array(fc.tuple(depot, fc.constantFrom("T1", "T2"), instant), { maxLength: 2 }),
  }),
  { minLength: 6, maxLength: 6 },
);

type Keep = Partial<Record<Cadence, number>>;
type Step = { daysLater: number } & Partial<Record<"fleet" | "crew" | "sites", unknown[][]>>;

function expectRightRunByRun(every: Cadence[], keep: Keep, steps: Step[]): Promise<void> {
  return TestVault.use(modelWith(every, keep), {}, async (vault) => {
    const goTo = clockOf(vault);
    let today = 0;
    const expectRight = async (name: string): Promise<void> => {
      for (const cadence of every) {
        for (const [type, rows] of Object.entries(await asOf(vault, snapshotDates(cadence, today, keep[cadence])))) {
          const table = `${type}_${name}_${SUFFIXES[cadence]}`;
          expect([table, sorted(await vault.query(`SELECT * FROM ${table}`))]).toEqual([table, rows]);
        }
      }
    };
    for (const { daysLater, ...rows } of steps) {
      goTo((today += daysLater));
      await vault.load(rows);
      await expectRight("BUILT");
    }
    await expectRight("DYNAMIC");
    await vault.query("DELETE FROM utilities.dv_snapshots");
    await vault.load({});
    await expectRight("BUILT");
  });
}

test("a PIT that advances from its last snapshot misses no version", () => {
  const at = (day: number, time = "00:00:00") => `${dayOf(day)} ${time}`;
  const painted = (van: string, colour: string, instant: string) => [van, colour, "D1", instant];
  return expectRightRunByRun(["day"], {}, [
    // The hub has V3 only from day 9.
    { daysLater: 1, fleet: [painted("V1", "red", at(0)), painted("V2", "red", at(0)), painted("V3", "red", at(9))] },
    // Two versions in a day, a version of tomorrow, a first version after the ghost, and one before the hub's.
    {
      daysLater: 1,
      fleet: [painted("V1", "blue", at(1)), painted("V1", "red", at(1, "23:59:59.999")), painted("V2", "blue", at(2))],
      crew: [
        ["V2", "Ada", at(1)],
        ["V3", "Bo", at(1)],
      ],
    },
    // A correction of a version that no snapshot has shown yet.
    { daysLater: 1, fleet: [painted("V2", "green", at(2))] },
    // Three new dates at once.
    { daysLater: 3, fleet: [painted("V1", "blue", at(3)), painted("V2", "red", at(3)), painted("V2", "blue", at(5))] },
  ]);
});

test.each(
  sampled<[Cadence[], Keep]>(
    [
      [["day", "week", "month"], {}],
      [["day", "week"], { day: 2, week: 1 }],
      [["week", "month"], { month: 1 }],
    ],
    { step: 3, first: 1 },
  ),
)(
  "built run by run every %j, keeping %j, they equal a new build, the dynamic tables and the history",
  async (every, keep) => {
    await fc.assert(
      fc.asyncProperty(steps, (steps) => expectRightRunByRun(every, keep, steps)),
      {
        seed: 5 + every.join().length,
        numRuns: Number(process.env.PROPERTY_RUNS ?? 1),
        unbiased: true,
        endOnFailure: true,
      },
    );
  },
);
