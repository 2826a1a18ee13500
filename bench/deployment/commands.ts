import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { packageFile } from "../../operations/installation";
import { chunks } from "../../compiler/deployment/blocks";
import { formatFigure } from "../../operations/verify/benchmarks";
import { DATABASE, type Generated, ROWS } from "./models";

export interface Timed {
  readonly seconds: number;
  readonly stdout: string;
}

/** Times a whole Node.js process, which must succeed. */
export function node(cwd: string, args: readonly string[], input?: string): Timed {
  const started = performance.now();
  const stdout = execFileSync(process.execPath, args, {
    cwd,
    input,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: Infinity,
  });
  return { seconds: (performance.now() - started) / 1000, stdout };
}

export const dv = (cwd: string, args: readonly string[], input?: string): Timed =>
  node(cwd, [packageFile("dist/cli/main.js"), ...args], input);

export const quickestOf = (times: number, run: () => Timed): number =>
  Math.min(...Array.from({ length: times }, () => run().seconds));

const COUNTS_PER_QUERY = 250;

/** The tenants of a local fleet share one account, so one command reaches all their databases. */
export function landRows(folder: string, { model }: Generated, databases = [DATABASE]): void {
  const tables = databases.flatMap((database) =>
    Object.keys(model.sources ?? {}).map((source) => `${database}.LANDING.${source}`),
  );
  dv(folder, ["sql", "-"], tables.map((table) => `INSERT INTO ${table} VALUES ${ROWS};`).join("\n"));
}

/** Counts what each table holds, ghosts and sentinels aside. */
export function checkRows(folder: string, { expectedRows }: Generated, databases = [DATABASE]): void {
  const expected = databases.flatMap((database) =>
    Object.entries(expectedRows).map(([table, rows]) => [`${database}.VAULT.${table}`, rows] as const),
  );
  for (const part of chunks(expected, COUNTS_PER_QUERY)) {
    const counts = part.map(
      ([table]) => `SELECT '${table}' AS name, COUNT(*) AS n FROM ${table} WHERE dv_applied_timestamp > '2000-01-01'`,
    );
    const { stdout } = dv(folder, ["sql", "-", "--json"], counts.join("\nUNION ALL "));
    const found = JSON.parse(stdout) as { NAME: string; N: number }[];
    deepStrictEqual(new Map(found.map(({ NAME, N }) => [NAME, N])), new Map(part));
  }
}

export function printRatio(
  work: string,
  seconds: number,
  baseline: string,
  baselineSeconds: number,
  target?: number,
): void {
  console.log(formatFigure({ work, seconds, baseline, baselineSeconds, target }));
}
