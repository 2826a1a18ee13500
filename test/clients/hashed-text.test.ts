import { createHash } from "node:crypto";
import { rowHash } from "../../compiler/hashing/row-hash";
import { sql } from "../../compiler/sql";
import { quoteText } from "../../syntax/quoting";
import { freshAccount } from "../support/account";
import { TestVault } from "../support/vault";

const sha1 = (words: string): string => createHash("sha1").update(words).digest("hex");

const MODEL = `
sources:
  meter: {columns: {id: varchar, seen: date, level: float}, appliedAt: seen, badRows: quarantine}
hubs:
  meter: {keys: [id], sources: {meter: [id]}}
satellites:
  level: {hub: meter, source: meter, attributes: [level]}`;

describe("on the local target", () => {
  const { sql: run } = freshAccount();

  // https://docs.snowflake.com/en/sql-reference/sql-format-models#fixed-position-numeric-formats
  test("a fixed-position format overflows on NaN and the infinities, and a minimal one names them", async () => {
    const rows = await run(`SELECT TO_VARCHAR(f, 'FM99.0'), TO_VARCHAR(f, 'S9.00EEEEE'), TO_VARCHAR(f, 'TM')
      FROM (SELECT column1::FLOAT AS f FROM VALUES ('NaN'), ('inf'), ('-inf'))`);
    expect(rows).toEqual(["NaN", "inf", "-inf"].map((name) => ["##.#", "+#.##E+###", name]));
  });

  test("a row's hash is that of its JSON with sorted keys, so that rows which TO_JSON hashed are known again", async () => {
    const json = String.raw`{"A \"b\\":"it's\n","B":null,"_":"{\"k\":1}","a":"é","é":""}`;
    const hash = rowHash(sql`o`, Object.keys(JSON.parse(json)).reverse());
    expect(await run(`SELECT ${hash}, SHA1(TO_JSON(o)) FROM (SELECT PARSE_JSON(${quoteText(json)}) AS o)`)).toEqual([
      [sha1(json), sha1(json)],
    ]);
  });
});

test("NaN and each infinity is a version of its own, and a finite float keeps its digest", () =>
  TestVault.use(MODEL, {}, async (vault) => {
    const levels = ["NaN", "inf", "-inf", "0.1"];
    await vault.load({ meter: levels.map((level, index) => ["m", `2026-01-0${index + 1}`, level]) });
    await vault.run();
    const words = ["NaN", "inf", "-inf", "+1.0000000000000001E-001"];
    expect(
      await vault.query(
        "SELECT LOWER(HEX_ENCODE(dv_hashdiff)) FROM sat_level WHERE level IS NOT NULL ORDER BY dv_applied_timestamp",
      ),
    ).toEqual(words.map((word) => [sha1(`LEVEL=${word}|`)]));
  }));

test("a NaN that was stored under the digest of an overflow is corrected once, when it is read again", () =>
  TestVault.use(MODEL, {}, async (vault) => {
    await vault.load({ meter: [["m", "2026-01-01", "NaN"]] });
    await vault.query("UPDATE sat_level SET dv_hashdiff = SHA1_BINARY('LEVEL=#|') WHERE level IS NOT NULL");
    for (let runs = 0; runs < 2; runs++) {
      await vault.land({ meter: [["m", "2026-01-01", "NaN"]] });
      expect((await vault.run()).status).toBe("succeeded");
    }
    expect(await vault.query("SELECT level FROM sat_level WHERE level IS NOT NULL")).toEqual([["NaN"], ["NaN"]]);
  }));

test("a bad row is quarantined once, with its infinity, under the hash of its sorted JSON", () =>
  TestVault.use(MODEL, {}, async (vault) => {
    await vault.load({ meter: [{ id: "m", level: "-inf" }] });
    await vault.run();
    const json = '{"ID":"m","LEVEL":"-inf","SEEN":null}';
    expect(
      await vault.query("SELECT row_hash, row_data FROM utilities.dv_quarantine WHERE target = 'SAT_LEVEL'"),
    ).toEqual([[sha1(json), json]]);
  }));
