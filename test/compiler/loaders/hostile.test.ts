import { audit } from "../../../operations/audit";
import { quoteName } from "../../../syntax/quoting";
import { MODES, TestVault } from "../../support/vault";

const NAME = `a'b"c\\d$$e;f--g/*h:i`;
const VALUES = [`'; DROP TABLE x; --`, `\\`, `\\'`, `$$`, `"`, `a\nb`, `:run_id`, `|=|`, `é😀ß`, `%_`];

const model = (badRows: string) => ({
  vault: { name: "odd", database: `D${NAME}`, tenant: NAME, ticket: NAME, user: NAME, badRows },
  sources: {
    [NAME]: {
      appliedAt: `at${NAME}`,
      group: NAME,
      collisionCodes: { [NAME]: NAME },
      where: `COALESCE(${quoteName(`V${NAME}`.toUpperCase())}, '') <> '$$;--' -- and a comment`,
      columns: { [`k${NAME}`]: "varchar", [`v${NAME}`]: "varchar", [`at${NAME}`]: "date" },
    },
  },
  hubs: { [NAME]: { keys: [NAME], sources: { [NAME]: [`k${NAME}`] } } },
  satellites: { [NAME]: { hub: NAME, source: NAME, attributes: { [NAME]: `v${NAME}` } } },
});

const stored = (prefix = ""): string => quoteName(prefix + NAME.toUpperCase());

describe.each(MODES)("quotes, backslashes, dollars and semicolons in %s mode", (mode) => {
  test("stay text in names, settings, values and the quarantine", async () => {
    await TestVault.use(model("quarantine"), { mode }, async (vault) => {
      await vault.land({
        [NAME]: [...VALUES.map((value) => [value, value, "2026-01-01"]), [null, VALUES[0], "2026-01-01"]],
      });
      expect((await vault.run({ group: NAME.toUpperCase(), user: VALUES[0] })).totals).toMatchObject({
        errors: 0,
        quarantined: 1,
      });
      const rows = await vault.query(`
        SELECT h.${stored()}, s.${stored()}, h.DV_COLLISIONCODE, s.DV_TENANT_ID, s.DV_JIRA_ID, s.DV_USER_ID, s.DV_RECORDSOURCE
        FROM ${stored("VC_SAT_")} s JOIN ${stored("HUB_")} h USING (${stored("DV_HASHKEY_HUB_")})`);
      expect(rows.sort()).toEqual(VALUES.map((v) => [v, v, NAME, NAME, NAME, VALUES[0], NAME.toUpperCase()]).sort());
      const [kept] = await vault.query("SELECT ROW_DATA FROM UTILITIES.DV_QUARANTINE");
      expect(JSON.parse(kept![0]!)[`V${NAME}`.toUpperCase()]).toBe(VALUES[0]);
      const { hubs, satellites } = vault.plan.vault;
      expect(await audit(vault.connection, vault.plan, [...hubs, ...satellites])).toEqual([]);
    });
  });

  test("stay text in a task's error", async () => {
    await TestVault.use(model("fail"), { mode }, async (vault) => {
      const { tasks } = await vault.tryLoad({ [NAME]: [[null, "x", "2026-01-07"]] });
      const errors = tasks.flatMap(({ error }) => error ?? []);
      expect(errors).toHaveLength(1);
      for (const part of [`TASK_LOAD_SAT_${NAME.toUpperCase()}`, "NULL_KEY", "2026-01-07", "1 row"])
        expect(errors[0]).toContain(part);
    });
  });
});
