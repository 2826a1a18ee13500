import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { builtFile } from "../../cli/pulumi/environment";
import { formatFigure } from "../loads";
import { type Generated, ROWS } from "./models";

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
  node(cwd, [builtFile("cli/main.js"), ...args], input);

export const quickestOf = (times: number, run: () => Timed): number =>
  Math.min(...Array.from({ length: times }, () => run().seconds));

export function landRows(folder: string, { model }: Generated, stack = "local"): void {
  const inserts = Object.keys(model.sources ?? {}).map((source) => `INSERT INTO LANDING.${source} VALUES ${ROWS};`);
  dv(folder, ["sql", "-", "--stack", stack], inserts.join("\n"));
}

/** Counts what each table holds, ghosts and sentinels aside. */
export function checkRows(folder: string, { expectedRows }: Generated, stack = "local"): void {
  const tables = Object.keys(expectedRows);
  const found: Record<string, number> = {};
  for (let start = 0; start < tables.length; start += 250) {
    const counts = tables
      .slice(start, start + 250)
      .map(
        (table) => `SELECT '${table}' AS name, COUNT(*) AS n FROM ${table} WHERE dv_applied_timestamp > '2000-01-01'`,
      );
    const { stdout } = dv(folder, ["sql", "-", "--json", "--stack", stack], counts.join("\nUNION ALL "));
    for (const { NAME, N } of JSON.parse(stdout) as { NAME: string; N: number }[]) found[NAME] = N;
  }
  deepStrictEqual(found, expectedRows);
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
