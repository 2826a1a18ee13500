// The whole move, with dbt and both packages loading their public demos into a served account.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { serve } from "../../local";
import { Move } from "../operations/import/move";
import { Deployer } from "../support/deployer";
import { scratchFolders } from "../support/dv";
import { describeWithPython, python } from "./python";

const { DV_DBT_DEMOS } = process.env;
const MINUTES = 60_000;
const folderWith = scratchFolders();

const PROFILES = `
served:
  target: local
  outputs:
    local:
      {type: snowflake, protocol: http, host: 127.0.0.1, port: "{{ env_var('SERVE_PORT') | as_number }}", account: local,
       user: tester, password: secret, database: DWH, schema: DBT, warehouse: LOCAL_WH, threads: 2, insecure_mode: true}`;

async function withDemo(name: string, schema: string, work: (demo: Awaited<ReturnType<typeof open>>) => Promise<void>) {
  const deployer = await Deployer.create();
  const server = await serve(deployer.account, { port: 0, password: "secret" });
  try {
    await work(await open(name, new Move(deployer, schema), server.port));
  } finally {
    await server.close();
    await deployer.account.close();
  }
}

async function open(name: string, move: Move, port: number) {
  const project = folderWith();
  cpSync(join(DV_DBT_DEMOS!, name), project.directory, { recursive: true });
  project.write("profiles.yml", PROFILES);
  const { sql } = move.deployer;
  await sql("CREATE DATABASE dwh; CREATE DATABASE snowflake_sample_data; CREATE SCHEMA tpch_sf1");
  const dbt = (...args: string[]) =>
    python(project, ["-c", "from dbt.cli.main import cli; cli()", ...args, "--profile", "served"], {
      SERVE_PORT: String(port),
    });
  const vars = (day: number): string =>
    JSON.stringify({ tpch_size: 1, load_date: `1992-01-${String(7 + day).padStart(2, "0")}` });
  const loadWithDbt = async (day: number): Promise<void> => {
    await sql(
      `USE SCHEMA snowflake_sample_data.tpch_sf1; ${readFileSync(join(__dirname, `tpch/day${day}.sql`), "utf8")}`,
    );
    expect(await dbt("run", "--vars", vars(day))).toContain("ERROR=0");
  };
  return { project, move, loadWithDbt, catalog: () => dbt("docs", "generate", "--no-compile", "--vars", vars(2)) };
}

function describeWithDemos(name: string, tests: () => void): void {
  if (DV_DBT_DEMOS) return describeWithPython(name, tests);
  process.stderr.write(`Skipped: ${name}. Set DV_DBT_DEMOS, as docs/migrate.md says.\n`);
  describe.skip(name, tests);
}

describeWithDemos("moving in from dbt", () => {
  test(
    "AutomateDV's demo is imported and adopted whole, and both tools load the same third day",
    () =>
      withDemo("automate-dv-demo", "DBT", async ({ project, move, loadWithDbt, catalog }) => {
        await loadWithDbt(1);
        await loadWithDbt(2);
        await catalog();
        const fromCatalog = await project.json("import", "dbt", project.directory, "--var", "tpch_size=1");
        expect(fromCatalog.guesses.filter(({ reason }: { reason: string }) => !reason.includes("scale"))).toEqual([]);
        expect(await move.import(project, { tpch_size: "1" })).toMatchObject({ skipped: [], guesses: [] });
        expect(await move.adopt()).toMatchObject({ adopted: true, agreeing: 25 });
        await move.up();
        await loadWithDbt(3);
        expect(await move.differences()).not.toEqual([]);
        expect(await move.run()).toEqual([]);
        expect(await move.differences()).toEqual([]);
        expect(await move.faults()).toEqual([]);
      }),
    20 * MINUTES,
  );

  test(
    "so is datavault4dbt's, with its tracking satellite of two sources",
    () =>
      withDemo("datavault4dbt-snowflake-demo", "DBT_CORE", async ({ project, move, loadWithDbt }) => {
        await loadWithDbt(1);
        await loadWithDbt(2);
        const shorten = (model: Move["model"]) =>
          Object.values<Move["model"]>(model.pits).map(({ snapshots }) => (snapshots.keep = { day: 2 }));
        expect(await move.import(project, {}, shorten)).toMatchObject({ skipped: [] });
        expect(await move.adopt()).toMatchObject({ adopted: true, agreeing: 23 });
        await move.up();
        await loadWithDbt(3);
        // The demo takes UTC's clock for the account's, which is hours behind, so its load times are still to come.
        expect(await move.run()).toContainEqual(expect.stringContaining("LOADED_LATER"));
        move.deployer.account.advanceClock(9 * 60 * MINUTES);
        expect(await move.run()).toEqual([]);
        const differences = await move.differences();
        expect(differences.flatMap(({ problems }) => problems)).toEqual([]);
        // Where two sources bring a new key at one time, we credit the first, and dbt either.
        for (const { table, onlyHere, onlyThere, examples } of differences) {
          const rows = (side: string) =>
            examples.filter((each) => each.side === side).map(({ row }) => ({ ...row, RSRC: null }));
          expect(["CUSTOMER_H", "ORDER_H"]).toContain(table);
          expect(examples).toHaveLength(onlyHere + onlyThere);
          expect(rows("here")).toEqual(rows("there"));
        }
        expect(await move.faults()).toEqual([]);
      }),
    30 * MINUTES,
  );
});
