import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { builtFile } from "../../cli/pulumi/environment";
import { type Folder, scratchFolders } from "../support/dv";
import { changesOf, CUSTOMERS, landing, SHOP } from "./shop";

const folder = scratchFolders();

const MANY =
  SHOP + Array.from({ length: 6 }, (_, n) => `  s${n}: {hub: customer, source: crm, attributes: [name]}\n`).join("");

/** Starts `dv up` in a process group of its own, and signals that group once the account holds the text. */
async function interruptAt(project: Folder, text: string, signal: NodeJS.Signals): Promise<number | null> {
  const child = spawn(process.execPath, [builtFile("cli/main.js"), "up", "--yes"], {
    cwd: project.directory,
    detached: true,
    stdio: "ignore",
  });
  const ended = once(child, "exit");
  const reached = (): boolean => {
    try {
      return readFileSync(project.path(".dv/state/.pulumi/stacks/datavault/local.json"), "utf8").includes(text);
    } catch {
      return false;
    }
  };
  while (!reached() && child.exitCode === null) await sleep(5);
  process.kill(signal === "SIGKILL" ? -child.pid! : child.pid!, signal);
  return (await ended)[0];
}

test.each(["SIGKILL", "SIGTERM"] as const)(
  "after %s among the tasks, the next up finishes the deployment",
  async (signal) => {
    const project = folder({ "vault.yaml": MANY });
    expect(await interruptAt(project, '"name": "TASK_LOAD_HUB_CUSTOMER"', signal)).not.toBe(0);
    await changesOf(project, ["up", "--yes"]);
    await project.rows(landing("C1"));
    await project.json("run");
    expect(await project.rows(CUSTOMERS)).toEqual([["C1"]]);
    expect(await changesOf(project, ["preview"])).toEqual([]);
  },
);
