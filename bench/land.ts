// Compares dv land of a CSV file with DuckDB's own reader.
import { deepStrictEqual } from "node:assert";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { packageFile } from "../operations/installation";
import { text } from "../common/duckdb-sql";
import { dv, node, printRatio } from "./deployment/commands";

const BYTES_PER_ROW = 108;

const MODEL = `
vault: {name: bench, database: BENCH}
sources:
  crm:
    columns: {id: number, code: varchar(20), name: varchar, city: varchar, amount: "number(18,2)", born: date,
              seen: timestamp_ntz, active: boolean}
hubs:
  customer: {keys: [code], sources: {crm: [code]}}
`;

const rowsOf = (count: number): string => `
  SELECT i AS id, 'C-' || lpad(i::VARCHAR, 9, '0') AS code, md5(i::VARCHAR) AS name, 'City ' || i % 5000 AS city,
    (hash(i) % 10000000 * 0.01)::DECIMAL(18,2) AS amount, DATE '1950-01-01' + (i % 20000)::INTEGER AS born,
    TIMESTAMP '2026-01-01' + to_seconds(i) AS seen, i % 2 = 0 AS active
  FROM range(${count}) AS numbers(i)`;

/** Reads every column, and means the same on both sides. */
const SUMMARY = `SELECT SUM(id)::VARCHAR AS a, MAX(code) AS b, MAX(name) AS c, MAX(city) AS d,
  SUM(amount::DECIMAL(18,2))::VARCHAR AS e, MAX(born)::VARCHAR AS f, LEFT(MAX(seen)::VARCHAR, 19) AS g, COUNT_IF(active)::VARCHAR AS h`;

/** Has the process print its greatest resident size, in kilobytes, as it ends. */
const REPORT_MEMORY = "data:text/javascript,process.on('exit', () => console.log(process.resourceUsage().maxRSS))";

async function inDuckDb(file: string, sql: string): Promise<{ seconds: number; row: unknown[] }> {
  const started = performance.now();
  const instance = await DuckDBInstance.create(file);
  const connection = await instance.connect();
  const [row = []] = (await connection.runAndReadAll(sql)).getRowsJson();
  connection.closeSync();
  instance.closeSync();
  return { seconds: (performance.now() - started) / 1000, row };
}

export async function benchLand(megabytes = 1000): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "dv-bench-"));
  try {
    const csv = join(folder, "crm.csv");
    await inDuckDb(":memory:", `COPY (${rowsOf(Math.ceil((megabytes * 1e6) / BYTES_PER_ROW))}) TO ${text(csv)}`);
    writeFileSync(join(folder, "vault.yaml"), MODEL);
    dv(folder, ["sql", "-"], dv(folder, ["script"]).stdout);

    const scanned = await inDuckDb(":memory:", `${SUMMARY} FROM read_csv(${text(csv)})`);
    const stored = await inDuckDb(join(folder, "baseline.duckdb"), `CREATE TABLE crm AS FROM read_csv(${text(csv)})`);
    const landed = node(folder, ["--import", REPORT_MEMORY, packageFile("dist/cli/main.js"), "land", "crm", csv]);
    const [summary = {}] = JSON.parse(dv(folder, ["sql", "--json", `${SUMMARY} FROM LANDING.CRM`]).stdout) as object[];
    deepStrictEqual(Object.values(summary), scanned.row);

    const work = `dv land of ${Math.round(statSync(csv).size / 1e6)} MB`;
    printRatio(work, landed.seconds, "DuckDB's reader into a table on disk", stored.seconds, 3);
    printRatio(work, landed.seconds, "DuckDB's reader storing nothing", scanned.seconds);
    console.log(
      `Peak memory of ${work}: ${Math.round(Number(landed.stdout.trim().split("\n").at(-1)) / 1024)} MB. Target: under 1 GB.`,
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
