// An earlier release, taken from this repository's history and installed with its own lock file.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Folder } from "../support/dv";

const REPOSITORY = join(__dirname, "../..");

/** Each stored format, with the commit that released it. */
export const RELEASES = [{ format: 1, commit: "42f89a1" }];

export const isInHistory = (commit: string): boolean =>
  spawnSync("git", ["cat-file", "-e", `${commit}^{commit}`], { cwd: REPOSITORY }).status === 0;

export class Release {
  readonly directory: string;

  /** A commit never changes, so its installation is kept for later runs. */
  constructor(commit: string) {
    this.directory = join(tmpdir(), `pulumi-data-vault-${commit}`);
    if (existsSync(join(this.directory, "dist/cli/main.js"))) return;
    const draft = mkdtempSync(`${this.directory}-`);
    execFileSync("git", ["archive", "--output", join(draft, "source.tar"), commit], { cwd: REPOSITORY });
    execFileSync("tar", ["-xf", "source.tar"], { cwd: draft });
    // As its own build does, but for the check of types, which it passed when it was released.
    const build =
      "npm ci --include=dev --ignore-scripts --prefer-offline; npx tsc --noCheck --declaration false; node scripts/finish-build.js";
    execFileSync("sh", ["-ec", build], { cwd: draft, stdio: "pipe" });
    rmSync(this.directory, { recursive: true, force: true });
    renameSync(draft, this.directory);
  }

  /** Runs that release's `dv` in the folder. Throws unless it exits with 0. */
  dv(folder: Folder, ...args: string[]): void {
    const command = join(this.directory, "dist/cli/main.js");
    execFileSync(process.execPath, [command, ...args], { cwd: folder.directory, stdio: "pipe" });
  }
}
