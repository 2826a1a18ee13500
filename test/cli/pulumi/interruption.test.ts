import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { packageFile } from "../../../operations/installation";
import { scratchFolders } from "../../support/dv";
import { changesOf, CUSTOMERS, landing, SHOP } from "./shop";

const project = scratchFolders()();

function grow(prefix: string): void {
  const added = [1, 2, 3, 4].map((n) => `  ${prefix}${n}: {hub: customer, source: crm, attributes: [name]}\n`);
  project.write("vault.yaml", SHOP + added.join(""));
}

/** Starts `dv up` in a process group of its own, and signals it at the moment given. A kill takes the whole group. */
async function interrupt(signal: NodeJS.Signals, reached: () => boolean | Promise<boolean>): Promise<void> {
  const child = spawn(process.execPath, [packageFile("dist/cli/main.js"), "up", "--yes"], {
    cwd: project.directory,
    // A slow provider leaves time to see the moment before the deployment is over.
    env: { ...process.env, DV_PROVIDER_LATENCY_MS: "200" },
    detached: true,
    stdio: "ignore",
  });
  const ended = once(child, "exit");
  while (!(await reached()) && child.exitCode === null) await sleep(5);
  process.kill(signal === "SIGKILL" ? -child.pid! : child.pid!, signal);
  expect((await ended)[0]).not.toBe(0);
}

const stateHolds = (pattern: RegExp) => () =>
  pattern.test(readFileSync(project.path(".dv/state/.pulumi/stacks/datavault/local.json"), "utf8"));

async function expectToLoad(ids: string[]): Promise<void> {
  await project.rows(landing(ids.at(-1)!));
  await project.json("run");
  expect((await project.rows(CUSTOMERS)).flat()).toEqual(ids);
}

test("a first deployment that is killed leaves objects without state, which the next takes over", async () => {
  grow("a");
  await interrupt("SIGKILL", async () => {
    await sleep(200);
    return (
      existsSync(project.path(".dv/state/.pulumi/locks")) &&
      (await project.rows("SHOW VIEWS LIKE 'STG%' IN ACCOUNT")).length > 0
    );
  });
  expect((await project.spawn(["destroy", "--yes"])).stderr).toContain("Run dv up, and then dv destroy");
  await changesOf(project, ["up", "--yes"]);
  await expectToLoad(["C1"]);
});

test("a change that is killed while it creates a task is finished, even by another model", async () => {
  grow("b");
  await interrupt("SIGKILL", stateHolds(/"pending_operations"[^]*TASK_LOAD_SAT_B/));
  grow("c");
  await interrupt("SIGTERM", stateHolds(/VC_SAT_C1/));
  await changesOf(project, ["up", "--yes"]);
  await expectToLoad(["C1", "C2"]);
  const tasks = await project.json("sql", "SHOW TASKS LIKE 'TASK_LOAD_SAT___' IN SCHEMA UTILITIES");
  expect(tasks.map(({ name }: { name: string }) => name.slice(-2))).toEqual(["C1", "C2", "C3", "C4"]);
  expect(await changesOf(project, ["preview"])).toEqual([]);
});
