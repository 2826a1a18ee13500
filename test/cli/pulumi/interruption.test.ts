import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { packageFile } from "../../../operations/installation";
import { inFullRun } from "../../support/depth";
import { scratchFolders } from "../../support/dv";
import { StatementRelay } from "../../support/statement-relay";
import { changesOf, CUSTOMERS, landing, SHOP } from "./shop";

const project = scratchFolders()();
const relay = new StatementRelay();

function grow(prefix: string): void {
  const added = [1, 2].map((n) => `  ${prefix}${n}: {hub: customer, source: crm, attributes: [name]}\n`);
  project.write("vault.yaml", SHOP + added.join(""));
}

/** Signals `dv up` while its provider is about to send these statements. A kill takes the whole process group. */
async function interrupt(signal: "SIGKILL" | "SIGTERM", ...statements: RegExp[]): Promise<void> {
  const command = [packageFile("dist/cli/main.js"), "up", "--yes"];
  const env = { ...process.env, DV_TEST_CHECKPOINTS: "1" };
  const child = spawn(process.execPath, command, { cwd: project.directory, env, detached: true });
  const said = createInterface(child.stderr)[Symbol.asyncIterator]();
  const { held, work } = await relay.hold(statements, () => once(child, "exit"));
  process.kill(signal === "SIGKILL" ? -child.pid! : child.pid!, signal);
  if (signal === "SIGTERM") {
    for await (const line of said) if (line.startsWith("Stopping once")) break;
    held.forEach(({ release }) => release());
  }
  expect((await work)[0]).not.toBe(0);
}

async function expectTasks(...satellites: string[]): Promise<void> {
  const tasks = await project.json("sql", "SHOW TASKS LIKE 'TASK_LOAD_SAT___' IN SCHEMA UTILITIES");
  expect(tasks.map(({ name }: { name: string }) => name.slice(-2))).toEqual(satellites);
}

async function expectToLoad(ids: string[]): Promise<void> {
  await project.load(landing(ids.at(-1)!));
  expect((await project.rows(CUSTOMERS)).flat()).toEqual(ids);
}

test("a first deployment that is killed leaves objects without state, which the next takes over", async () => {
  grow("a");
  project.write(".dv/state/.pulumi/locks/organization/datavault/local/killed-in-stack-init.json", "{}");
  await interrupt("SIGKILL", /^CREATE TASK \S*SAT_A1/);
  expect((await project.spawn(["destroy", "--yes"])).stderr).toContain("Run dv up, and then dv destroy");
  await changesOf(project, ["up", "--yes"]);
  await expectToLoad(["C1"]);
});

inFullRun("a change that is killed while it creates a task is finished, even by another model", async () => {
  grow("b");
  await interrupt("SIGKILL", /SAT_B1" RESUME$/, /^CREATE TASK \S*SAT_B2/);
  grow("c");
  await interrupt("SIGTERM", /^CREATE .*VIEW \S*VC_SAT_C1/);
  await changesOf(project, ["up", "--yes"]);
  await expectToLoad(["C1", "C2"]);
  await expectTasks("C1", "C2");
  expect(await changesOf(project, ["preview"])).toEqual([]);
});

inFullRun("a large stack saves only at the end, so after a kill its objects are taken over too", async () => {
  appendFileSync(project.path(".dv/state/.pulumi/stacks/datavault/local.json"), " ".repeat(5_000_000));
  grow("d");
  await interrupt("SIGKILL", /SAT_D1" RESUME$/);
  expect(await changesOf(project, ["up", "--yes"])).toContain("create UTILITIES.TASK_DV_LOAD_ROOT");
  await expectToLoad(["C1", "C2", "C3"]);
  await expectTasks("D1", "D2");
});
