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
