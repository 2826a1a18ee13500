import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findPulumi, requirePulumi } from "../../../operations/pulumi/install";
import { scratchFolders } from "../../support/dv";

const folder = scratchFolders();
let root: string;
let env: NodeJS.ProcessEnv;

function program(name: string, script: string): void {
  writeFileSync(join(root, "bin", name), `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n`, { mode: 0o755 });
}

beforeEach(() => {
  root = folder().directory;
  mkdirSync(join(root, "bin"));
  env = { PATH: join(root, "bin"), HOME: root, DV_CACHE_DIR: join(root, "cache") };
});

test("a Pulumi on PATH is used as it is", async () => {
  program("pulumi", "");
  const tell = jest.fn();
  expect(await requirePulumi(tell, env)).toBe(join(root, "bin/pulumi"));
  expect(tell).not.toHaveBeenCalled();
});

test("commands that install at the same time end with one whole installation", async () => {
  program(
    "micromamba",
    'mkdir -p "$5/bin"; echo half > "$5/bin/pulumi"; sleep 0.2; echo whole > "$5/bin/pulumi"; chmod +x "$5/bin/pulumi"',
  );
  const tell = jest.fn();
  const paths = await Promise.all([1, 2, 3].map(() => requirePulumi(tell, env)));
  expect(paths.map((path) => readFileSync(path, "utf8"))).toEqual(["whole\n", "whole\n", "whole\n"]);
  expect(tell).toHaveBeenCalledWith(expect.stringContaining(join(root, "cache")));
  expect(readdirSync(join(root, "cache"))).toEqual(["pulumi"]);
  expect(findPulumi(env)).toBe(paths[0]);
});

test("a failed installation says why and leaves nothing behind", async () => {
  program("micromamba", 'mkdir -p "$5/bin"; echo no network >&2; exit 1');
  await expect(requirePulumi(() => undefined, env)).rejects.toThrow(/no network[^]*put it on PATH/);
  expect(readdirSync(join(root, "cache"))).toEqual([]);
});
