// One source that feeds a table of every kind, and the ways in which its rows can reach them.
import { stagedFrom } from "../../../compiler/replay";
import { inUtilities } from "../../../compiler/names";
import { objectId } from "../../../compiler/sql";
import type { TestVault } from "../../support/vault";
import { date } from "./random";

export interface Row {
  readonly day: number;
  readonly value: string | null;
  readonly op?: "I" | "D";
  readonly sequence?: number;
  /** The day of its delivery. */
  readonly taken?: number;
  /** A row is landed once for each. */
  readonly members?: readonly string[];
}

const ofItem = (kind: string, more: object = {}): object => ({ kind, hub: "item", source: "feed", ...more });
const attributes = ["value"];

export const PRESENCE = {
  status: ofItem("status"),
  pair: { kind: "effectivity", link: "pair", source: "feed", drivingKey: ["item"] },
  any_pair: { kind: "effectivity", link: "pair", source: "feed" },
};

export const EVERY_KIND = {
  satellites: {
    ...PRESENCE,
    standard: ofItem("standard", { attributes }),
    repaired: ofItem("standard", { attributes, lateRows: "repair" }),
    sets: ofItem("multiActive", { attributes: ["member"] }),
    children: ofItem("dependentChild", { attributes, childKeys: ["member"] }),
    events: ofItem("nonHistorized", { attributes }),
    seen: ofItem("recordTracking"),
  },
  references: {
    latest: { source: "feed", keys: ["id"], attributes },
    codes: { source: "feed", keys: ["id"], attributes, history: true },
  },
};

export function model(source: object, tables: object): object {
  const columns = {
    id: "number",
    value: "varchar",
    member: "varchar",
    op: "varchar",
    seq: "number",
    at: "date",
    taken: "date",
  };
  return {
    sources: { feed: { appliedAt: "at", deletedWhen: "op = 'D'", columns, ...source } },
    hubs: { item: { keys: ["id"] }, partner: { keys: ["name"] } },
    links: { pair: { hubs: ["item", "partner"], sources: { feed: { item: ["id"], partner: ["value"] } } } },
    ...tables,
  };
}

/** `rowsByKey` has a list of rows for each key. */
export function feed(rowsByKey: readonly (readonly Row[])[]): { feed: unknown[][] } {
  const landed = (key: number, { day, value, op = "I", sequence, taken, members = ["m"] }: Row) =>
    members.map((member) => [key, value, member, op, sequence ?? null, date(day), taken ? date(taken) : null]);
  return { feed: rowsByKey.flatMap((rows, key) => rows.flatMap((row) => landed(key, row))) };
}

/** Lands the rows, fails each satellite's loader just before it commits, and runs again. */
export async function loadAfterFailure(vault: TestVault, rows: { feed: unknown[][] }): Promise<void> {
  const stop = vault.account.observe({
    beforeStatement({ sql, session }) {
      if (/_(SAT|REF)_/.test(session.task?.name ?? "") && sql.startsWith("COMMIT")) throw new Error("A planted fault");
    },
  });
  expect((await vault.tryLoad(rows).finally(stop)).status).toBe("failed");
  expect((await vault.run()).status).toBe("succeeded");
}

/** Loads rows that never reach the landing table. */
export async function backload(vault: TestVault, rows: { feed: unknown[][] }): Promise<void> {
  const { vault: model } = vault.plan;
  const [file, staged] = [inUtilities(model.settings, "FILE"), inUtilities(model.settings, "STAGED")];
  const values = rows.feed.map(
    (row) => `(${row.map((cell) => (cell === null ? "NULL" : `'${String(cell)}'`)).join()})`,
  );
  await vault.query(
    `CREATE OR REPLACE TABLE ${objectId(file)} AS SELECT * FROM (VALUES ${values.join()}) v (id, value, member, op, seq, at, taken)`,
  );
  await vault.query(`CREATE OR REPLACE TABLE ${objectId(staged)} AS ${stagedFrom(model, model.sources[0]!, file)}`);
  const { tasks } = await vault.run({ source: "FEED", input: String(objectId(staged)) });
  expect(tasks.flatMap(({ error }) => error ?? [])).toEqual([]);
}
