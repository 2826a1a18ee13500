import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { audit } from "../../cli/audit";
import { landFile } from "../../cli/files";
import { loadedTables } from "../../cli/quarantine/rows";
import { requireVault } from "../../compiler/model";
import { objectId } from "../../compiler/sql";
import { readModelFile } from "../../components/model-file";
import { MODES, TestVault } from "../support/vault";

const DATA = process.env.DV_WILLIBALD ?? join(__dirname, "../../../shared/willibald");
const EXTRACTED = ["2022-03-14", "2022-03-21", "2022-03-28"];
const isThere = existsSync(DATA);
if (!isThere) console.warn(`The Willibald tests were skipped: ${DATA} is absent.`);

const cases = isThere ? MODES.flatMap((mode) => ["core.yaml", "full.yaml"].map((file) => [file, mode] as const)) : [];

(isThere ? test.each(cases) : test.skip.each([["", ""]]))(
  "Willibald's %s matches after each period in %s mode",
  async (file, mode) => {
    const expected: Record<string, number[]> = JSON.parse(readFileSync(join(DATA, "expected.json"), "utf8"))[file];
    const checked = readModelFile(join(DATA, file), { variables: { MODE: mode } });
    const { sources } = requireVault(checked);
    const counts = Object.keys(expected).map((table) => {
      const isReal = /^(PIT|BDG)_/.test(table) ? "TRUE" : "DV_RECORDSOURCE NOT IN ('GHOST', 'UNKNOWN', 'INVALID')";
      return `SELECT '${table}', COUNT(*) FROM ${table} WHERE ${isReal}`;
    });

    await TestVault.use(checked.model!, {}, async (vault) => {
      for (const [period, extracted_at] of EXTRACTED.entries()) {
        for (const { origin, label, columns } of sources) {
          if (origin.kind !== "table") continue;
          await landFile(vault.connection, {
            file: join(DATA, `period${period + 1}`, `${label}.csv`),
            table: String(objectId(origin.table)),
            columns,
            options: { set: { extracted_at } },
            replace: mode === "standard",
            isLocal: true,
            warn: () => undefined,
          });
        }
        await vault.load({});
        const found = Object.fromEntries(await vault.query(counts.join(" UNION ALL ")));
        expect(found).toEqual(
          Object.fromEntries(Object.entries(expected).map(([table, rows]) => [table, `${rows[period]}`])),
        );
      }
      expect((await vault.load({})).totals).toEqual({ inserted: 0, updated: 0, quarantined: 0, errors: 0 });
      expect(await audit(vault.connection, vault.plan, loadedTables(vault.plan.vault))).toEqual([]);
    });
  },
);
