import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import ts from "typescript";
import { OperationError, openStack, readHistory, runVault } from "../../operations";
import { scratchFolders } from "../support/dv";
import { ROOT, samplesOn } from "./pages";

const project = scratchFolders()();
const node = (code: string): string =>
  execFileSync(process.execPath, ["-e", code], { cwd: project.directory, encoding: "utf8" });

beforeAll(async () => {
  await project.json("init");
  await project.deploy();
  mkdirSync(project.path("node_modules"));
  symlinkSync(ROOT, project.path("node_modules/pulumi-data-vault"), "junction");
});

test("the example loads and reads a vault, and importing it loads neither DuckDB nor the driver", () => {
  const [example] = samplesOn("docs/operations.md", "ts");
  project.write(
    "example.js",
    ts.transpile(example!, { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 }),
  );
  const printed = node(`
    const { loadCustomers } = require("./example");
    const heavy = Object.keys(require.cache).filter((file) => /@duckdb|snowflake-sdk/.test(file));
    loadCustomers().then((result) => console.log(JSON.stringify({ heavy, ...result })));`);
  expect(JSON.parse(printed)).toMatchObject({
    heavy: [],
    // Two customers, and three versions of them.
    status: { runs: [{ status: "succeeded", inserted: 5, options: { ticket: "OPS-7" } }], failures: [] },
    audit: { tables: 5, findings: [] },
    history: [
      { appliedAt: "2026-01-05T00:00:00", rows: [{ NAME: "Ann Weber", TIER: "silver" }] },
      { appliedAt: "2026-02-01T00:00:00", rows: [{ NAME: "Ann Weber", TIER: "gold" }] },
    ],
  });
});

test("a refusal is thrown, and a closed stack stays closed", async () => {
  const { connection, plan, close } = await openStack({ model: project.path("vault.yaml") });
  try {
    await expect(runVault(connection, plan, { retry: true, group: "a" })).rejects.toThrow(OperationError);
    await expect(runVault(connection, plan, { signal: AbortSignal.abort() })).rejects.toThrow("Interrupted");
    await expect(readHistory(connection, plan, { hub: "order", key: ["1"], asOf: "soon" })).rejects.toThrow(
      "takes a time",
    );
  } finally {
    await close();
  }
  await expect(connection.execute("SELECT 1")).rejects.toThrow();
});
