// The local target and the generated SQL share one grammar, and so could share a mistake. sqlglot has its own.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readScenarios } from "../../operations/scenarios/file";
import { inMemory } from "../../operations/scenarios/in-memory";
import { runCase } from "../../operations/scenarios/run-case";
import { compile } from "../../compiler/compile";
import { ask, deploymentStatements, inspect } from "../../compiler/deployment";
import { requireVault } from "../../compiler/model";
import type { Plan } from "../../compiler/plan";
import { sampled } from "../support/depth";
import { scratchFolders } from "../support/dv";
import { plainStatements } from "./plain-statements";
import { describeWithPython, python, SCRIPTS } from "./python";

/** The types of statement for which sqlglot has no grammar. */
const UNKNOWN_TO_SQLGLOT = [
  "(CREATE|ALTER|EXECUTE) TASK",
  "CREATE STREAM",
  "SHOW (TASKS|STREAMS|DYNAMIC TABLES|PARAMETERS)",
  "CALL",
];

const ROOT = join(__dirname, "../..");
const EXAMPLE = join(ROOT, "stacks/example/scenarios.yaml");
const SCENARIOS = [
  join(ROOT, "operations/verify/scenarios.yaml"),
  ...readdirSync(join(ROOT, "test/scenarios"))
    .filter((name) => name.endsWith(".yaml"))
    .map((name) => join(ROOT, "test/scenarios", name)),
];

const folderWith = scratchFolders();

async function faultsIn(statements: Iterable<string>): Promise<string[]> {
  const plain = [...new Set([...new Set(statements)].flatMap(plainStatements))];
  const folder = folderWith({ "statements.json": JSON.stringify(plain) });
  const printed = await python(folder, [join(SCRIPTS, "parse_statements.py"), "statements.json"]);
  const unknown = new RegExp(`^(${UNKNOWN_TO_SQLGLOT.join("|")})\\b`);
  return (JSON.parse(printed) as { statement: string; fault: string }[])
    .filter(({ statement, fault }) => !(fault === "opaque" && unknown.test(statement.replace(" OR REPLACE", ""))))
    .map(({ statement, fault }) => `${fault}\n${statement.slice(0, 500)}`);
}

function plansOf(files: readonly string[]): Plan[] {
  return readScenarios(files).flatMap(({ modes, readModel }, first) =>
    sampled(modes, { first, step: modes.length }).map((mode) =>
      compile(requireVault(readModel({ settings: { mode } }))),
    ),
  );
}

describeWithPython("sqlglot", () => {
  test("finds a fault in a task's condition, in its block and in a statement that it only keeps as text", async () => {
    const faults = await faultsIn([
      "CREATE TASK t WHEN (1 + ) AS EXECUTE IMMEDIATE $$ BEGIN IF (TRUE) THEN CREATE TABLE t (a INT; END IF; END $$",
      "CREATE TABLE t (a INT) NO SUCH CLAUSE",
    ]);
    expect(faults.map((fault) => fault.split("\n").at(-1))).toEqual([
      "SELECT (1 + )",
      "CREATE TABLE t (a INT",
      "CREATE TABLE t (a INT) NO SUCH CLAUSE",
    ]);
  });

  test("parses the deployment of the example and of every scenario's model", async () => {
    expect(await faultsIn(plansOf([EXAMPLE, ...SCENARIOS]).flatMap(deploymentStatements))).toEqual([]);
  });

  test("parses what is only written while the example is deployed, loaded and inspected", async () => {
    const sent: string[] = [];
    const [example] = readScenarios([EXAMPLE]);
    for (const mode of sampled(example!.modes)) {
      const target = await inMemory();
      target.account.observe({ beforeStatement: ({ sql }) => void sent.push(sql) });
      const plan = compile(requireVault(example!.readModel({ settings: { mode } })));
      const close = () => ask(target.connection, inspect(plan)).then(() => target.close());
      expect((await runCase(example!, mode, async () => ({ ...target, close }))).message).toBeNull();
    }
    expect(await faultsIn(sent)).toEqual([]);
  });
});
