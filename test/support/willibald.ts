import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { LocalAccount } from "../../local";
import { accountDirectory } from "../../operations/stack/home";
import type { Folder } from "./dv";

type ModelFile = "core.yaml" | "full.yaml";

const DAYS = ["2022-03-14", "2022-03-21", "2022-03-28"];
const DIRECTORY = process.env.WILLIBALD_DIR ?? join(__dirname, "../../../shared/willibald");

export const readWillibald = (name: string): string => readFileSync(join(DIRECTORY, name), "utf8");

/** A test on the Willibald data set (github.com/ddvug/Willibald-Data), which is not part of this repository. */
export function willibaldTest(name: string, body: () => Promise<void>): void {
  if (existsSync(DIRECTORY)) return test(name, body);
  process.stderr.write(`Skipped "${name}": set WILLIBALD_DIR to the folder of that data set.\n`);
  test.skip(name, body);
}

export const willibaldFiles = (model: ModelFile) => ({
  "vault.yaml": readWillibald(model),
  "core.yaml": readWillibald("core.yaml"),
});

/** Lands each period and runs the deployed graph once, and compares every table's rows. Gives the number of files. */
export async function loadWillibald(folder: Folder, model: ModelFile, mode = "standard"): Promise<number> {
  const flags = ["--var", `MODE=${mode}`];
  const sources = [...new Set(["core.yaml", model])].flatMap((file) =>
    Object.entries<{ query?: string }>(parse(readWillibald(file)).sources).flatMap(([name, { query }]) =>
      query ? [] : name,
    ),
  );
  const expected: Record<string, number[]> = JSON.parse(readWillibald("expected.json"))[model];
  const counts = Object.keys(expected).map((table) => {
    const real = /^(PIT|BDG)/.test(table) ? "" : "WHERE dv_applied_timestamp > '1900-01-01'";
    return `SELECT '${table}', COUNT(*) FROM ${table} ${real}`;
  });
  // Commands in this process share an open account, which spares each of them the opening and the saving.
  const account = await LocalAccount.open(accountDirectory(folder.path(".dv")));
  try {
    for (const [period, day] of DAYS.entries()) {
      for (const source of sources) {
        const file = join(DIRECTORY, `period${period + 1}`, `${source}.csv`);
        await folder.json(
          "land",
          source,
          file,
          "--set",
          `extracted_at=${day}`,
          ...flags,
          ...(mode === "kappa" ? [] : ["--replace"]),
        );
      }
      await folder.json("run", ...flags);
      expect(Object.fromEntries(await folder.rows(counts.join(" UNION ALL ")))).toEqual(
        Object.fromEntries(Object.entries(expected).map(([table, rows]) => [table, rows[period]])),
      );
    }
  } finally {
    await account.close();
  }
  return sources.length * DAYS.length;
}
