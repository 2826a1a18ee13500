// Compares a fleet with one a fifth of its size, in time and in memory.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { builtFile } from "../cli/pulumi/environment";
import { checkRows, dv, landRows, printRatio } from "./deployment/commands";
import { generate, inFolder } from "./deployment/models";

interface Measured {
  readonly up: number;
  readonly run: number;
  readonly megabytes: number;
}

function measure(tenants: number): Measured {
  const vault = generate(1, 2);
  const names = Array.from({ length: tenants }, (_, index) => `t${index}`);
  return inFolder(vault, (folder) => {
    writeFileSync(
      join(folder, "tenants.yaml"),
      JSON.stringify({ tenants: Object.fromEntries(names.map((name) => [name, {}])) }),
    );
    const watched = [join(__dirname, "deployment/peak-memory.js"), builtFile("cli/main.js"), "fleet", "up", "--yes"];
    const started = performance.now();
    const { status, stdout, stderr } = spawnSync(process.execPath, watched, { cwd: folder, encoding: "utf8" });
    const up = (performance.now() - started) / 1000;
    if (status !== 0) throw new Error(stderr);
    for (const name of names) landRows(folder, vault, `local.${name}`);
    const run = dv(folder, ["fleet", "run"]).seconds;
    for (const name of names) checkRows(folder, vault, `local.${name}`);
    return { up, run, megabytes: Number(stdout) };
  });
}

export function benchFleet(tenants = 50): void {
  const few = Math.ceil(tenants / 5);
  const [small, large] = [measure(few), measure(tenants)];
  const linear = tenants / few;
  printRatio(`fleet up of ${tenants} tenants`, large.up, `${few} tenants`, small.up, linear);
  printRatio(`fleet run of ${tenants} tenants`, large.run, `${few} tenants`, small.run, linear);
  console.log(
    `Peak memory of all processes in fleet up: ${large.megabytes} MB, and ${small.megabytes} MB for ${few} tenants.`,
  );
}
