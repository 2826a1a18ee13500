import { createHash } from "node:crypto";
import { TestVault } from "../support/vault";

const sha1 = (text: string) => createHash("sha1").update(text).digest("hex").toUpperCase();

const MODEL = `
sources:
  people:
    columns: {id: varchar, region: varchar, slot: varchar, no: number, name: varchar, city: varchar, age: number,
              rate: "number(9,2)"}
hubs:
  person: {keys: [id], sources: {people: [id]}}
  place: {keys: [region, slot, no], sources: {people: [region, slot, no]}}
  slot: {keys: [slot]}
links:
  seat: {hubs: [person, slot], sources: {people: {person: [id], slot: [slot]}}}
satellites:
  person: {hub: person, source: people, attributes: [name, city, age, rate]}
  short: {hub: person, source: people, attributes: [name, city, age]}
`;

const HASHES = `SELECT dv_hashkey_hub_person, dv_hashkey_hub_place, dv_hashkey_lnk_seat, dv_hashdiff_sat_person,
  dv_hashdiff_sat_short FROM STAGING.STG_PEOPLE`;

async function hashes(settings: object, row: unknown[]) {
  return TestVault.use(MODEL, settings, async (vault) => {
    await vault.land({ people: [row] });
    const [person, place, link, hashdiff, short] = (await vault.query(HASHES))[0]!.map((hash) => hash!.toLowerCase());
    return { person, place, link, hashdiff, short };
  });
}

test("the recipe safe gives the documented digests", async () => {
  expect(await hashes({}, [" c-1 ", "a|b", null, -1, "Ann", "", null, "4.50"])).toMatchObject({
    person: "2a401a7f7d8e447babaca33498d51ca461fec5d5",
    place: "1d080f9bd44a334eefb37527bccfa05191015a4a",
    link: "d0edb048423b0cf57313712a81bc7f69cbdbc9df",
    hashdiff: "933850d13501e61367188decaaff5fb147a9a106",
  });
});

test.each(["md5", "sha1", "sha256"])("%s hashes the tenant into keys when asked", async (algorithm) => {
  const { person } = await hashes({ tenant: "a|b", hash: { algorithm, tenant: true } }, [
    "straße\\",
    ...Array(7).fill(null),
  ]);
  expect(person).toBe(createHash(algorithm).update("A\\|B||DEFAULT||STRASSE\\\\").digest("hex"));
});

describe.each(["binary", "hex"])("other tools' digests, as %s", (format) => {
  const row = [" c-1 ", "eu", null, 7, "Ann", "Oslo", null, null];
  test.each([
    [
      { recipe: "automatedv", algorithm: "md5" },
      {
        person: "2a4adee450fadf5d96a0371f339dcf54",
        place: "6319c4713d9b5fcdd77d6c4f396f91e7",
        short: "c11b909b182e3d52ad64b80e3553539b",
      },
    ],
    [
      { recipe: "datavault4dbt", algorithm: "md5" },
      {
        person: "23e018e75c4350fd332987a84e443594",
        place: "88132e194ae9c496b063a4efbecf5f3b",
        short: "dea8e9dc3af42e3bab60f99acff39caa",
      },
    ],
    [
      { recipe: "datavault4dbt", algorithm: "md5", version: 1 },
      {
        person: "73d4ef6e418d2a5cc5ca2186b54da7f0",
        place: "8d31651381661f85726e9b7db2b4709d",
        short: "28cb30979b330fbfb61ee50cef5b31ac",
      },
    ],
    [
      { recipe: "dvos" },
      {
        person: "2a401a7f7d8e447babaca33498d51ca461fec5d5",
        link: "d0edb048423b0cf57313712a81bc7f69cbdbc9df",
        short: "3eb14b712dff581d528da4adf8a78364e02eb4f3",
      },
    ],
  ])("%j", async (hash, digests) => {
    expect(await hashes({ hash: { ...hash, format } }, row)).toMatchObject(digests);
  });
});

test("a value of each type has one text, whatever the session's zone and formats", async () => {
  const values = {
    a_number: ["number(9,3)", "100.500", "100.5"],
    b_whole: ["number(9,2)", "100.00", "100"],
    c_flag: ["boolean", "true", "true"],
    d_date: ["date", "2026-03-04", "2026-03-04"],
    e_time: ["time", "01:02:03.25", "01:02:03.250000000"],
    f_ntz: ["timestamp_ntz", "2026-03-04 05:06:07", "2026-03-04 05:06:07.000000000"],
    g_tz: ["timestamp_tz", "2026-03-04 05:06:07 +02:00", "2026-03-04 03:06:07.000000000"],
    h_ltz: ["timestamp_ltz", "2026-03-04 05:06:07 -01:00", "2026-03-04 06:06:07.000000000"],
    i_bytes: ["binary", "0aff", "0AFF"],
    j_json: ["variant", '{"b": [1, "x|y"], "a": null}', '{"a":null,"b":[1,"x\\|y"]}'],
  };
  const entries = Object.entries(values);
  const model = {
    sources: {
      things: {
        appliedAt: "g_tz",
        columns: { id: "number", ...Object.fromEntries(entries.map(([name, [type]]) => [name, type])) },
      },
    },
    hubs: { thing: { keys: ["id"] } },
    satellites: { thing: { hub: "thing", source: "things", attributes: Object.keys(values).reverse() } },
  };
  const expected = sha1(entries.map(([name, [, , text]]) => `${name.toUpperCase()}=${text}|`).join(""));

  await TestVault.use(model, {}, async (vault) => {
    await vault.load({ things: [[1, ...entries.map(([, [, value]]) => value)]] });
    expect(await vault.query("SELECT dv_hashdiff, dv_applied_timestamp FROM VC_SAT_THING")).toEqual([
      [expected, "2026-03-04T03:06:07"],
    ]);
    await vault.query(`ALTER SESSION SET TIMEZONE = 'Asia/Kolkata', DATE_OUTPUT_FORMAT = 'DD.MM.YY', TIME_OUTPUT_FORMAT = 'HH12',
      TIMESTAMP_OUTPUT_FORMAT = 'YYYY', TIMESTAMP_NTZ_OUTPUT_FORMAT = 'YYYY', BINARY_OUTPUT_FORMAT = 'BASE64'`);
    expect(await vault.query("SELECT dv_hashdiff_sat_thing FROM STAGING.STG_THINGS")).toEqual([[expected]]);
  });
});

test("two floats that differ in their last bit are two versions", async () => {
  const model = `
    sources: {meters: {appliedAt: at, columns: {id: number, reading: float, at: date}}}
    hubs: {meter: {keys: [id]}}
    satellites: {meter: {hub: meter, source: meters, attributes: [reading]}}`;
  await TestVault.use(model, {}, async (vault) => {
    await vault.load({
      meters: [0.3, 0.1 + 0.2, 0.1 + 0.2].map((reading, day) => [1, reading, `2026-01-0${day + 1}`]),
    });
    expect(await vault.query("SELECT reading FROM VH_SAT_METER ORDER BY 1")).toEqual([
      ["0.3"],
      ["0.30000000000000004"],
    ]);
  });
});
