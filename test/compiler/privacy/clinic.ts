// A vault with personal values in every place that can hold one, and an auditor's ways to look at it.
import { compile } from "../../../compiler/compile";
import { readEditions } from "../../../compiler/deployment/source-edits";
import { stagedFrom } from "../../../compiler/replay";
import { erasePeople, type EraseOptions, type Erasure } from "../../../operations/privacy/erase";
import { quoteText } from "../../../syntax/quoting";
import { Deployer, planOf, type Edit } from "../../support/deployer";

const of = (person: string): object => ({ type: "varchar", personal: person });

export function clinic(...edits: Edit[]): object {
  const model = {
    vault: { name: "shop", database: "SHOP", badRows: "quarantine" },
    sources: {
      crm: {
        appliedAt: "seen",
        columns: { no: "varchar", email: of("patient"), tier: "varchar", slot: "varchar", seen: "date" },
        derive: { shout: { type: "varchar", sql: "COALESCE(email, 'none') || '!'" } },
      },
      visits: {
        appliedAt: "seen",
        columns: {
          id: "varchar",
          no: "varchar",
          doc: "varchar",
          note: of("patient"),
          sign: of("doctor"),
          seen: "date",
        },
      },
    },
    hubs: { patient: { keys: ["no"] }, visit: { keys: ["id"] } },
    links: {
      saw: {
        hubs: { patient: "patient", doctor: "patient", visit: "visit" },
        sources: { visits: { patient: ["no"], doctor: ["doc"], visit: ["id"] } },
      },
    },
    satellites: {
      profile: { hub: "patient", source: "crm", attributes: ["email", "shout", "tier"] },
      mails: { hub: "patient", source: "crm", kind: "multiActive", attributes: ["email", "slot"] },
      events: { hub: "patient", source: "crm", kind: "nonHistorized", attributes: ["email", "tier"] },
      slots: { hub: "patient", source: "crm", kind: "dependentChild", childKeys: ["slot"], attributes: ["email"] },
      saw: { link: "saw", source: "visits", attributes: ["note", "sign"] },
      visit: { hub: "visit", source: "visits", attributes: ["note"] },
    },
  };
  for (const edit of edits) edit(model);
  return model;
}

export type Row = readonly (string | null)[];

export class Clinic {
  private constructor(
    readonly deployer: Deployer,
    public model: object,
  ) {}

  static async deploy(model: object): Promise<Clinic> {
    const clinic = new Clinic(await Deployer.create(), model);
    await clinic.up(model);
    return clinic;
  }

  async up(model: object): Promise<void> {
    await this.deployer.up((this.model = model));
  }

  async land(table: string, rows: readonly Row[]): Promise<void> {
    const values = rows.map((row) => `(${row.map((value) => (value === null ? "NULL" : quoteText(value))).join()})`);
    if (rows.length > 0) await this.deployer.sql(`INSERT INTO SHOP.LANDING.${table} VALUES ${values.join()}`);
  }

  async run(): Promise<void> {
    await this.deployer.sql("INSERT INTO SHOP.UTILITIES.DV_WAKE_CALLS SELECT 'test', SYSDATE()");
    await this.deployer.run();
  }

  async backload(rows: readonly Row[]): Promise<void> {
    const { sql } = this.deployer;
    await sql(
      "CREATE OR REPLACE TABLE SHOP.LANDING.OLD (no VARCHAR, email VARCHAR, tier VARCHAR, slot VARCHAR, seen DATE)",
    );
    await this.land("OLD", rows);
    const { vault } = planOf(this.model);
    const editions = await readEditions(sql.connection, vault.settings);
    const old = { database: "SHOP", schema: "LANDING", name: "OLD" };
    await this.deployer.runOver(stagedFrom(vault, vault.sources[0]!, old, undefined, editions), { source: "CRM" });
    await sql("DROP TABLE SHOP.LANDING.OLD; DROP TABLE SHOP.UTILITIES.DV_INPUT_TEST");
  }

  erase(key: string, options: Partial<EraseOptions> = {}): Promise<Erasure> {
    const plan = compile(planOf(this.model).vault);
    return erasePeople(this.deployer.sql.connection, plan, { hub: "patient", keys: [[key]], ticket: "T1", ...options });
  }

  /** Every row of every table, by the table's name. */
  async dump(): Promise<Map<string, Record<string, string | null>[]>> {
    const { sql } = this.deployer;
    const names = await sql(`SELECT table_schema || '.' || table_name FROM SHOP.INFORMATION_SCHEMA.TABLES
      WHERE table_type = 'BASE TABLE' AND table_name <> 'DV_MANIFEST' ORDER BY 1`);
    const tables = new Map<string, Record<string, string | null>[]>();
    for (const [name] of names) tables.set(name!, await sql.records(`SELECT * FROM SHOP.${name}`));
    return tables;
  }

  /** The tables in which any of these texts stands. */
  async holding(...texts: string[]): Promise<string[]> {
    const holds = (rows: object): boolean =>
      texts.some((text) => JSON.stringify(rows).toUpperCase().includes(text.toUpperCase()));
    return [...(await this.dump())].flatMap(([name, rows]) => (holds(rows) ? name : []));
  }

  close(): Promise<void> {
    return this.deployer.account.close();
  }
}
