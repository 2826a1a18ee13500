import { formatCsv } from "../../cli/output/csv";
import { scratchFolders } from "../support/dv";
import { ORDERS, shop } from "../operations/shop";

const folder = scratchFolders();

describe("the command line", () => {
  test.each([
    [["chek"]],
    [["check", "--nope"]],
    [["sql"]],
    [["check", "--var", "x"]],
    [["test", "a", "--mode", "x"]],
    [["serve", "--port", "65536"]],
    [["adopt", "--sample", "0"]],
    [["verify", "--bench", "--keys", "999"]],
    [["script", "--apply"]],
    [["harvest", "--list", "--id", "a"]],
    [["quarantine", "export", "a.csv", "--out", "b.csv"]],
    [["backload", "crm", "--table", "OLD", "--set", "tier=gold"]],
    [["backload", "crm", "--table", "OLD", "--null", "NA"]],
    [[]],
  ])("%j is wrong usage", async (args) => {
    const { status, stdout, stderr } = await folder(shop()).dv(...args, "--json");
    expect(status).toBe(2);
    expect(JSON.parse(stdout).error).toEqual(expect.any(String));
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test("the built command gives its version and help, and bears a reader that leaves", async () => {
    const project = folder(shop());
    expect((await project.spawn(["--version"])).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
    expect(await project.spawn(["run", "--help"])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("--group"),
    });
    const { child, ended } = project.start("script");
    child.stdout.destroy();
    expect(await ended).toMatchObject({ status: 0, stderr: "" });
  });

  test.each([["run"], ["status"], ["audit"], ["quarantine"], ["history", "customer", "C1"]])(
    "%s says that nothing is deployed",
    async (...args) => {
      expect(await folder(shop()).failure(...args)).toContain("Run dv up first");
    },
  );
});

describe("check", () => {
  test("lists every problem, and exits 1", async () => {
    const project = folder(shop({ satellites: { profile: { hub: "custmer", attributes: ["teir"] } } }));
    const { status, stdout } = await project.dv("check", "--json");
    expect(status).toBe(1);
    expect(JSON.parse(stdout).problems).toMatchObject([
      { severity: "error", rule: "unknown-name", path: "satellites.profile.hub" },
      { severity: "error", path: "satellites.profile.attributes[0]", message: expect.stringContaining('"tier"') },
    ]);
  });

  test("fails on a warning only with --strict", async () => {
    const project = folder(shop({ sources: { spare: { columns: { a: "varchar" } } } }));
    expect(await project.dv("check")).toMatchObject({ status: 0, stdout: expect.stringContaining("unused-source") });
    expect((await project.dv("check", "--strict")).status).toBe(1);
  });
});

test("plan gives the graph as JSON, as a tree and as Mermaid", async () => {
  const project = folder(shop(ORDERS));
  const [{ root, tasks }] = (await project.json("plan")).graphs;
  expect(tasks).toContainEqual({ name: root, after: [], table: null, source: null });
  expect(tasks).toContainEqual({
    name: "TASK_LOAD_HUB_CUSTOMER__ORDERS",
    after: ["TASK_LOAD_HUB_CUSTOMER__CRM"],
    table: "HUB_CUSTOMER",
    source: "ORDERS",
  });
  const tree = (await project.dv("plan")).stdout;
  expect(tree).toMatch(/│? +[├└]─ TASK_LOAD_LNK_PLACED {2}\(from orders; also after TASK_LOAD_HUB_ORDER\)/);
  const chart = (await project.dv("plan", "--mermaid")).stdout;
  expect(chart.match(/-->/g)).toHaveLength(tasks.flatMap((task: { after: string[] }) => task.after).length);
});

describe("sql", () => {
  const project = folder(shop());

  test("loses no digit in JSON", async () => {
    const { stdout } = await project.dv(
      "sql",
      `-- a comment first
       SELECT 4.5::NUMBER(9,2) AS a, 12345678901234567890123 AS a, X'0AFF' AS b, '2026-01-31 01:02:03.123456'::TIMESTAMP_NTZ AS t,
         PARSE_JSON('[12345678901234567890]') AS v, TRUE AS "__proto__", NULL AS n`,
      "--json",
    );
    expect(stdout.replace(/\s/g, "")).toBe(
      '[{"A":4.50,"A_2":"12345678901234567890123","B":"0AFF","T":"2026-01-31T01:02:03.123456",' +
        '"V":[12345678901234567890],"__proto__":true,"N":null}]',
    );
  });

  test("keeps a value from steering the terminal", async () => {
    const { stdout } = await project.dv("sql", "SELECT CHR(27) || '[2J' || CHR(10) || 'x' AS a");
    expect(stdout).toContain("\\u001b[2J\\nx");
  });

  test("stops at the statement that fails, and names it", async () => {
    const { status, stderr } = await project.dv("sql", "SELECT 1; SELECT nope; CREATE DATABASE LATER");
    expect([status, stderr]).toEqual([1, expect.stringMatching(/NOPE[^]*Statement 2 of 3 failed/)]);
    expect(await project.rows("SHOW DATABASES LIKE 'LATER'")).toEqual([]);
  });

  test("reads a script from standard input as Windows saves it, and warns of an open transaction", async () => {
    const outcome = await project.spawn(
      ["sql", "-", "--json"],
      Buffer.from("\ufeffBEGIN;\r\nSELECT 'é' AS a;\r\n", "utf16le"),
    );
    expect(JSON.parse(outcome.stdout)).toEqual([{ A: "é" }]);
    expect(outcome.stderr).toContain("rolled back");
  });
});

test("a formula in a CSV stays text", () => {
  expect(formatCsv([["=1+1", "@x", "-2+3", " +a", "-4.5", 'a,"b"', "", null]])).toBe(
    `'=1+1,'@x,'-2+3,' +a,-4.5,"a,""b""","",\r\n`,
  );
});
