import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { scratchFolders } from "../../support/dv";

const newFolder = scratchFolders();

test("the folder of a killed process goes with the next, and that of a running one stays", () => {
  const { directory } = newFolder();
  const module = JSON.stringify(join(__dirname, "../../../dist/common/scratch-folder"));
  const run = (code: string): void =>
    void spawnSync(process.execPath, ["-e", `const { makeScratch } = require(${module}); ${code}`], {
      env: { ...process.env, TMPDIR: directory },
    });
  const kinds = (): string[] => readdirSync(directory).map((name) => name.split("-")[1] ?? "");
  run('makeScratch("dv-land-"); makeScratch("dv-stage-"); process.kill(process.pid, "SIGKILL")');
  expect(kinds().sort()).toEqual(["land", "stage"]);
  run('makeScratch("dv-land-")');
  expect(kinds()).toEqual([]);
});

test("a process that handles Ctrl-C itself ends in its own way, without the folder", () => {
  const { directory } = newFolder();
  const code = `
    const alive = setInterval(() => {}, 1000);
    process.once("SIGINT", () => setTimeout(() => clearInterval(alive), 50));
    require(${JSON.stringify(join(__dirname, "../../../dist/common/scratch-folder"))}).makeScratch("dv-stage-");
    process.kill(process.pid, "SIGINT");`;
  const { status } = spawnSync(process.execPath, ["-e", code], { env: { ...process.env, TMPDIR: directory } });
  expect([status, readdirSync(directory)]).toEqual([0, []]);
});
