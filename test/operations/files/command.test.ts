import { scratchFolders } from "../../support/dv";

const newFolder = scratchFolders();

const FILES = {
  "vault.yaml": `
vault: {name: shop, database: SHOP, mode: "\${MODE:-standard}"}
sources:
  crm: {appliedAt: at, columns: {id: varchar, at: timestamp_ntz}}
hubs:
  customer: {keys: [id], sources: {crm: [id]}}
`,
  "crm.csv": "id\n007\n",
};

test("land appends, and replaces only with --replace", async () => {
  const folder = await newFolder(FILES).deploy();
  const land = (...flags: string[]) => folder.json("land", "CRM", folder.path("crm.csv"), ...flags);
  expect([await land("--set", "at=2026-01-01"), await land("--set", "at=2026-01-02")]).toEqual([
    { rows: 1 },
    { rows: 1 },
  ]);
  expect(await folder.rows("SELECT COUNT(*) FROM LANDING.CRM")).toEqual([[2]]);
  await land("--set", "at=2026-01-03", "--replace");
  expect(await folder.rows("SELECT id, DAY(at) FROM LANDING.CRM")).toEqual([["007", 3]]);
});

test.each(["kappa", "standard"])(
  "--replace on a streamed table is refused, with the model read as %s",
  async (mode) => {
    const folder = await newFolder(FILES).deploy("--var", "MODE=kappa");
    const args = ["land", "crm", folder.path("crm.csv"), "--set", "at=2026-01-01", "--var", `MODE=${mode}`];
    await folder.json(...args);
    expect(await folder.failure(...args, "--replace")).toMatch(/--replace is refused/);
    expect(await folder.rows("SELECT COUNT(*) FROM LANDING.CRM")).toEqual([[1]]);
  },
);

test("an unknown source, a table that is not deployed and a missing file are each named", async () => {
  const folder = newFolder(FILES);
  const refusal = async (source: string, file: string) => (await folder.dv("land", source, folder.path(file))).stderr;
  expect(await refusal("erp", "crm.csv")).toMatch(/No source is named "erp"/);
  expect(await refusal("crm", "crm.csv")).toMatch(/dv up/);
  await folder.deploy();
  expect(await refusal("crm", "gone.csv")).toMatch(/gone.csv: there is no such file/);
});

test("a flag that does nothing without another gets a warning", async () => {
  const folder = newFolder(FILES);
  expect((await folder.dv("script", "--yes")).stderr).toContain("--yes does nothing without --apply");
  const { stderr } = await folder.dv("verify", "--keys", "1000", "--only", "no such check");
  expect(stderr).toContain("--keys does nothing without --bench");
});
