import { createHash } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { auditVault } from "../../../operations/audit/vault";
import { landSource } from "../../../operations/land";
import { SqlError } from "../../../syntax/connection";
import { planOf, type Edit } from "../../support/deployer";
import { Clinic, clinic, type Row } from "./clinic";

const MARKER = "marker";
const open: Clinic[] = [];
const deploy = async (model: object): Promise<Clinic> => open[open.push(await Clinic.deploy(model)) - 1]!;
afterEach(() => Promise.all(open.splice(0).map((each) => each.close())));

const audit = async ({ deployer, model }: Clinic): Promise<string[]> =>
  (await auditVault(deployer.sql.connection, planOf(model))).findings.map(({ table, check }) => `${table} ${check}`);

function randomBelow(seed: number): (limit: number) => number {
  let drawn = 0;
  return (limit) => createHash("md5").update(`${seed}/${drawn++}`).digest().readUInt32BE() % limit;
}

type Dump = Awaited<ReturnType<Clinic["dump"]>>;

/** The hashes that a vault without the erasure has made of her values. */
function herHashes(control: Dump): string[] {
  const hers = [...control.values()].flat().filter((row) => JSON.stringify(row).includes(MARKER));
  return hers.flatMap((row) => row.DV_HASHDIFF ?? row.ROW_HASH ?? []);
}

/** The vault's rows, without the versions of the keys that have a value of hers in `control`, and without times of loading. */
function othersRows(dump: Dump, control: Dump): object {
  const keyOf = (row: object): unknown => Object.values(row)[0];
  const hers = [...control.values()].flat().flatMap((row) => (JSON.stringify(row).includes(MARKER) ? keyOf(row) : []));
  const tables = [...dump].filter(([name]) => name.startsWith("VAULT."));
  return tables.map(([name, rows]) => {
    const others = rows.filter((row) => !name.includes("SAT_") || !hers.includes(keyOf(row)));
    return [name, others.map((row) => JSON.stringify({ ...row, DV_LOAD_TIMESTAMP: 0, DV_JIRA_ID: 0 })).sort()];
  });
}

const FIRST_SEED = Number(process.env.DV_TEST_SEED ?? 1);
const SEEDS = Array.from({ length: Number(process.env.DV_SEEDS ?? 1) }, (_, index) => FIRST_SEED + index);

it.each(SEEDS)("leaves no value of hers and no hash of one, and changes nobody else's rows (seed %i)", async (seed) => {
  const below = randomBelow(seed);
  const mode: Edit = (model) => (model.vault.mode = seed % 2 === 0 ? "kappa" : "standard");
  const [vault, control] = [await deploy(clinic(mode)), await deploy(clinic(mode))];
  const both = async (step: (each: Clinic) => Promise<unknown>): Promise<void> =>
    void (await step(vault), await step(control));
  const value = (who: string): string => `${who === "P0" ? MARKER : who}-${below(3)}`;
  const crm = (day: number): Row[] =>
    ["P0", "P0", "P1", "P2", `P${below(3)}`].map((who) => {
      const seen = below(9) === 0 ? null : `2026-01-${10 + day - below(3)}`;
      return [who, value(who), `tier-${below(2)}`, `slot-${below(2)}`, seen];
    });
  const visits = (day: number): Row[] =>
    [
      ["P0", "P1"],
      ["P1", "P0"],
      ["P2", "P1"],
    ].map(([who = "", doctor = ""]) => {
      return [`${who}-${below(2)}`, who, doctor, value(who), value(doctor), `2026-01-${10 + day}`];
    });

  const rounds = Number(process.env.DV_ROUNDS ?? 1);
  const [erasedIn, editedIn] = [below(rounds), below(rounds + 1)];
  const landed: Row[] = [];
  for (let round = 0; round < rounds; round++) {
    const rows = { crm: crm(round), visits: visits(round) };
    landed.push(...rows.crm);
    await both((each) => each.land("CRM", rows.crm).then(() => each.land("VISITS", rows.visits)));
    if (round !== erasedIn || below(3) > 0) await both((each) => each.run());
    // It filters nothing out, and leaves the hash of each landed row behind.
    if (round === editedIn) await vault.up(clinic(mode, (model) => (model.sources.crm.where = "tier <> 'closed'")));
    if (round !== erasedIn) continue;

    let statementsLeft = below(12);
    vault.deployer.account.observe({
      beforeStatement({ sql }) {
        if (/^UPDATE .*(SAT_|TRK_)/m.test(sql) && statementsLeft-- === 0)
          throw new SqlError("Killed.", "000604", "57014");
      },
    });
    await expect(vault.erase("P0")).rejects.toThrow("is not done");
    expect(await vault.holding(MARKER)).toEqual(await control.holding(MARKER));
    const outlook = await vault.erase("P0", { dryRun: true });
    expect((await vault.erase("P0")).erased).toEqual(outlook.erased);
    expect(await vault.holding(MARKER)).toEqual([]);
  }
  await both((each) => each.run());

  // Her old rows come again, by every route.
  const counts = async (): Promise<unknown> =>
    [...(await vault.dump())].flatMap(([name, rows]) => (name.startsWith("VAULT.") ? `${name} ${rows.length}` : []));
  const before = await counts();
  await vault.land("CRM", landed);
  await vault.run();
  await vault.backload(landed);
  expect(await counts()).toEqual(before);

  const [erased, unerased] = [await vault.dump(), await control.dump()];
  expect(herHashes(unerased).length).toBeGreaterThan(5);
  expect(await vault.holding(MARKER, ...herHashes(unerased))).toEqual([]);
  expect(othersRows(erased, unerased)).toEqual(othersRows(unerased, unerased));
  expect(erased.get("UTILITIES.DV_ERASURES")).toMatchObject([
    { HUB: "HUB_PATIENT", TICKET: "T1", USER_ID: "LOCAL_USER" },
  ]);
  expect(await audit(vault)).toEqual([]);
});

it("erases a personal business key, also before it arrives, and from a rule's results and a retired column", async () => {
  const personal = { type: "varchar", personal: "patient" };
  const model = (withPhone: boolean): object => ({
    vault: { name: "shop", database: "SHOP" },
    sources: {
      crm: {
        appliedAt: "seen",
        extract: "full",
        columns: { mail: personal, seen: "date", age: "number", ...(withPhone && { phone: personal }) },
      },
      rule: {
        query: "SELECT mail, LENGTH(mail) || mail AS echo FROM hub_patient WHERE dv_recordsource = 'CRM'",
        columns: { mail: "varchar", echo: "varchar" },
      },
    },
    hubs: { patient: { keys: ["mail"], sources: { crm: ["mail"] } } },
    satellites: {
      profile: { hub: "patient", source: "crm", attributes: withPhone ? ["age", "phone"] : ["age"] },
      alive: { hub: "patient", source: "crm", kind: "status" },
      echo: { hub: "patient", source: "rule", attributes: ["echo"], orphans: "fail" },
    },
  });
  const vault = await deploy(model(true));
  const { sql } = vault.deployer;
  await vault.land("CRM", [
    ["marker@a", "2026-01-01", "30", "marker-phone"],
    ["bob@a", "2026-01-01", "40", "123"],
  ]);
  await vault.run();
  await vault.up(model(false));
  expect(await vault.erase("", { keys: [["marker@a"], ["marker@later"]] })).toMatchObject({
    erased: ["LANDING.CRM", "VAULT.HUB_PATIENT", "VAULT.SAT_PROFILE", "VAULT.SAT_ECHO"].map((table) => ({
      table,
      rows: 1,
    })),
    elsewhere: [],
    unknownKeys: 1,
    hashKeysKept: ["HUB_PATIENT"],
  });
  expect(await vault.holding(MARKER)).toEqual([]);
  const history = await sql(
    "SELECT query_text FROM TABLE(SHOP.INFORMATION_SCHEMA.QUERY_HISTORY(RESULT_LIMIT => 10000))",
  );
  expect(history.join()).not.toContain("marker@later");

  await vault.land(
    "CRM",
    ["marker@a", "marker@later", "bob@a"].map((mail) => [mail, "2026-01-02", "50", null]),
  );
  await vault.run();
  await vault.run();
  expect([await vault.holding(MARKER), await audit(vault)]).toEqual([[], []]);
  expect(await sql("SELECT COUNT(*), MIN(age) FROM SHOP.VAULT.VC_SAT_PROFILE")).toEqual([["3", "50"]]);
  expect(await sql("SELECT DISTINCT dv_status FROM SHOP.VAULT.VH_SAT_ALIVE")).toEqual([["I"]]);

  await sql("UPDATE SHOP.VAULT.SAT_PROFILE SET phone = 'back' WHERE age = 30");
  expect(await audit(vault)).toContain("SAT_PROFILE erasure");
});

it("names the tables of others, keeps values out of errors, and adds no statement until somebody is erased", async () => {
  const model = (email: unknown): object => ({
    vault: { name: "shop", database: "SHOP" },
    sources: {
      crm: {
        table: "RAW.PUBLIC.CRM",
        columns: { no: "varchar", email },
        derive: { n: { type: "number", sql: "IFF(no = 'bad', email::NUMBER, 0)" } },
      },
      web: { columns: { no: "varchar", email } },
    },
    hubs: { patient: { keys: ["no"] } },
    satellites: {
      profile: { hub: "patient", source: "crm", attributes: ["email", "n"] },
      web: { hub: "patient", source: "web", attributes: ["email"] },
    },
  });
  const vault = await deploy({ vault: { name: "shop", database: "SHOP" } });
  const { sql } = vault.deployer;
  await sql(
    `CREATE DATABASE RAW; CREATE TABLE CRM (no VARCHAR, email VARCHAR); INSERT INTO CRM VALUES ('P0', '${MARKER}')`,
  );
  const sent = async (): Promise<number> =>
    Number(
      (
        await sql(
          "SELECT COUNT(*) FROM TABLE(SHOP.INFORMATION_SCHEMA.QUERY_HISTORY(RESULT_LIMIT => 10000)) WHERE user_name = 'SYSTEM' AND query_text NOT LIKE 'SELECT (SELECT COUNT(*) FROM %'",
        )
      )[0]![0],
    );
  const costs: number[] = [];
  for (const email of ["varchar", { type: "varchar", personal: "patient" }]) {
    await vault.up(model(email));
    await vault.run();
    const before = await sent();
    await vault.run();
    costs.push((await sent()) - before);
  }
  expect(costs[0]).toBeGreaterThan(10);
  expect(costs[1]).toBe(costs[0]);

  const { elsewhere, expires } = await vault.erase("P0");
  expect(elsewhere).toEqual([
    { table: "RAW.PUBLIC.CRM", reason: expect.stringContaining("somebody else's, and holds EMAIL") },
  ]);
  expect(Math.round((Date.parse(expires) - Date.now()) / 86_400_000)).toBe(1 + 7);
  await vault.run();
  await sql(`INSERT INTO RAW.PUBLIC.CRM VALUES ('bad', '${MARKER}')`);
  await expect(vault.run()).rejects.toThrow("Numeric value ... (error 100038");
  expect(await vault.holding(MARKER)).toEqual([]);
});

it("erases, in Kappa mode, what a stream has yet to deliver, and keeps a file's values out of its error", async () => {
  const vault = await deploy(
    clinic((model) => {
      model.vault.mode = "kappa";
      model.sources = { crm: model.sources.crm };
      model.sources.crm.columns.email.type = "varchar(9)";
      Object.assign(model, {
        hubs: { patient: model.hubs.patient },
        links: {},
        satellites: { profile: model.satellites.profile },
      });
    }),
  );
  await vault.land("CRM", [
    ["P0", MARKER, "gold", "a", "2026-01-01"],
    ["P0", MARKER, "gold", "a", null],
  ]);
  expect(await vault.erase("P0")).toMatchObject({ erased: [{ table: "LANDING.CRM", rows: 2 }], unknownKeys: 1 });
  await vault.run();
  expect(await vault.holding(MARKER)).toEqual([]);
  expect(await vault.holding("gold")).toEqual(["LANDING.CRM", "UTILITIES.DV_QUARANTINE", "VAULT.SAT_PROFILE"]);

  const folder = mkdtempSync(join(tmpdir(), "dv-"));
  const file = join(folder, "crm.csv");
  writeFileSync(file, `no,email,tier,slot,seen\nP1,${MARKER}@example.org,gold,a,2026-01-01\n`);
  const landing = landSource(vault.deployer.sql.connection, planOf(vault.model), { source: "crm", file });
  await expect(landing.finally(() => rmSync(folder, { recursive: true }))).rejects.toThrow(
    "line 2, column EMAIL: (value withheld) does not fit",
  );
});
