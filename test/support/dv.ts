import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { dv } from "../../cli/program";

const BUILT_COMMAND = join(__dirname, "../../dist/cli/main.js");

/** Contents by path. */
export type Files = Record<string, string | Buffer>;

export interface Outcome {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

async function runHere(args: string[]): Promise<Outcome> {
  const printed = { stdout: "", stderr: "" };
  const status = await dv(args, {
    stdout: { write: (text) => (printed.stdout += text) },
    stderr: { write: (text) => (printed.stderr += text) },
  });
  return { status, ...printed };
}

/** Runs `dv` in this process, from that folder, and names no model. */
export function dvIn(directory: string, ...args: string[]): Promise<Outcome> {
  const before = process.cwd();
  process.chdir(directory);
  return runHere(args).finally(() => process.chdir(before));
}

/** A scratch folder with a user's files, in which `dv` runs. Its model is `vault.yaml`. */
export class Folder {
  readonly directory = realpathSync(mkdtempSync(join(tmpdir(), "dv test ")));

  /** For the processes that it starts. They do not see what a test sets in `process.env`. */
  env?: NodeJS.ProcessEnv;

  constructor(files: Files = {}) {
    this.writeAll(files);
  }

  path(name: string): string {
    return join(this.directory, name);
  }

  /** Gives the file's path. */
  write(name: string, content: string | Buffer): string {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
    return this.path(name);
  }

  writeAll(files: Files): void {
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  /** Runs `dv` in this process, which is quick. Files must be named by their `path`. */
  dv(...args: string[]): Promise<Outcome> {
    return runHere(["--model", this.path("vault.yaml"), ...args]);
  }

  /** What `dv … --json` prints. Rejects unless it exits with 0. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- each test knows the shape that it asks for
  async json(...args: string[]): Promise<any> {
    const { status, stdout, stderr } = await this.dv(...args, "--json");
    if (status !== 0) throw new Error(`dv ${args[0]} exited with ${status}:\n${stderr}`);
    return JSON.parse(stdout);
  }

  /** What `dv` says on standard error. Fails the test unless it exits with 1. */
  async failure(...args: string[]): Promise<string> {
    const outcome = await this.dv(...args);
    expect(outcome).toMatchObject({ status: 1 });
    return outcome.stderr;
  }

  /** Runs the statements and then the vault, and gives the run's report. */
  async load(statements: string): ReturnType<Folder["json"]> {
    await this.json("sql", statements);
    return this.json("run");
  }

  /** The values of the last statement's rows. */
  async rows(statements: string): Promise<unknown[][]> {
    return (await this.json("sql", statements)).map(Object.values);
  }

  /** Deploys by `dv script` and `dv sql`, which needs no Pulumi. */
  async deploy(...flags: string[]): Promise<this> {
    const { status, stdout, stderr } = await this.dv("script", ...flags);
    if (status !== 0) throw new Error(stderr);
    await this.json("sql", stdout, ...flags);
    return this;
  }

  /** Starts the built command in the folder, as a process of its own. */
  start(...args: string[]): { child: ChildProcessWithoutNullStreams; ended: Promise<Outcome> } {
    const child = spawn(process.execPath, [BUILT_COMMAND, ...args], { cwd: this.directory, env: this.env });
    const printed = { stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (printed.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (printed.stderr += text));
    return { child, ended: new Promise((resolve) => child.on("close", (status) => resolve({ status, ...printed }))) };
  }

  /** Runs the built command to its end. */
  spawn(args: string[], input: string | Buffer = ""): Promise<Outcome> {
    const { child, ended } = this.start(...args);
    child.stdin.end(input);
    return ended;
  }

  /** Does the work while the built `dv serve` offers the folder's account on 127.0.0.1. */
  async whileServed(work: (port: string) => Promise<unknown>, ...flags: string[]): Promise<void> {
    const { child, ended } = this.start("serve", "--port", "0", ...flags);
    const [line] = await Promise.race([
      once(createInterface(child.stdout), "line"),
      ended.then(({ stderr }) => [stderr]),
    ]);
    try {
      expect(line).toMatch(/^Serving.*127\.0\.0\.1:\d+$/);
      await work(line.split(":").at(-1));
    } finally {
      child.kill();
      await ended;
    }
  }

  remove(): void {
    rmSync(this.directory, { recursive: true, force: true });
  }
}

/** Makes folders that are removed after the file's tests. Call it outside any test. */
export function scratchFolders(): (files?: Files) => Folder {
  const folders: Folder[] = [];
  afterAll(() => folders.forEach((folder) => folder.remove()));
  return (files) => {
    const folder = new Folder(files);
    folders.push(folder);
    return folder;
  };
}
