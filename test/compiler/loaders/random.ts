// Keys do not affect each other, so one vault tries hundreds of random histories at once, a key for each.
import fc from "fast-check";
import type { Cell } from "../../../syntax/connection";
import type { TestVault } from "../../support/vault";

const SEED = Number(process.env.DV_TEST_SEED ?? 20260101);
export const KEYS = Number(process.env.DV_TEST_KEYS ?? 300);

export const date = (day: number): string => `2026-01-${String(day).padStart(2, "0")}`;
export const DAYS = [1, 2, 3, 4, 5, 6];
export const day = fc.integer({ min: 1, max: 6 });

export function sample<T>(arbitrary: fc.Arbitrary<T>, numRuns = KEYS): T[] {
  return fc.sample(arbitrary, { seed: SEED, numRuns, unbiased: true });
}

export function batches<T>(row: fc.Arbitrary<T>, loads: number, mostRows: number): fc.Arbitrary<T[][]> {
  return fc.array(fc.array(row, { maxLength: mostRows }), { minLength: loads, maxLength: loads });
}

/** Deals the items into batches at random. Each comes at least once, and some come again. */
export function dealt<T>(items: readonly T[], loads: number): fc.Arbitrary<T[][]> {
  const turns = fc.uniqueArray(fc.nat(loads - 1), { minLength: 1, maxLength: 2 });
  return fc
    .tuple(...items.map(() => turns))
    .map((chosen) => Array.from({ length: loads }, (_, load) => items.filter((_, at) => chosen[at]!.includes(load))));
}

/** The rows of a query whose first column is a key's number, each as one line of text, sorted. */
export async function byKey(vault: TestVault, query: string): Promise<(key: number) => string[]> {
  const groups = new Map<Cell, string[]>();
  for (const [key, ...values] of await vault.query(query)) {
    groups.set(key!, [...(groups.get(key!) ?? []), values.map(String).join(" ")]);
  }
  return (key) => (groups.get(String(key)) ?? []).sort();
}

/** What each day reads as, from sorted lines of `day payload`. */
export function readings(lines: readonly string[]): string[] {
  return DAYS.map((when) => lines.findLast((line) => Number(line[0]) <= when)?.slice(2) ?? "-");
}

/** Fails with the shortest history on which vault and reference disagree. `undefined` leaves a history out. */
export function expectAgreement<T>(
  histories: readonly T[],
  actual: (key: number) => unknown,
  expected: (history: T, key: number) => unknown,
): void {
  const size = (value: unknown): number => JSON.stringify(value).length;
  const compared = histories
    .map((history, key) => ({ history: JSON.stringify(history), got: actual(key), wanted: expected(history, key) }))
    .filter(({ wanted }) => wanted !== undefined);
  if (compared.length === 0) throw new Error("The reference expects nothing of any history, so nothing was compared.");
  const [shortest] = compared
    .filter(({ got, wanted }) => JSON.stringify(got) !== JSON.stringify(wanted))
    .sort((a, b) => size(a) - size(b));
  const described = (rows: unknown): object => ({ history: shortest?.history, rows: JSON.stringify(rows) });
  expect(described(shortest?.got)).toEqual(described(shortest?.wanted));
}

/** The number of the load that stored a row of the alias `s`, from 0, given that each load was one run. */
export const LOAD_NUMBER = `JOIN (
  SELECT LOAD_TIMESTAMP, ROW_NUMBER() OVER (ORDER BY LOAD_TIMESTAMP) - 1 AS LOAD FROM UTILITIES.DV_RUNS
) r ON r.LOAD_TIMESTAMP = s.DV_LOAD_TIMESTAMP`;

export const OF_HUB = "s JOIN HUB_ITEM h ON h.DV_HASHKEY_HUB_ITEM = s.DV_HASHKEY_HUB_ITEM";
export const OF_PAIR = `s JOIN LNK_PAIR l ON l.DV_HASHKEY_LNK_PAIR = s.DV_HASHKEY_LNK_PAIR
  JOIN HUB_ITEM h ON h.DV_HASHKEY_HUB_ITEM = l.DV_HASHKEY_HUB_ITEM
  JOIN HUB_PARTNER p ON p.DV_HASHKEY_HUB_PARTNER = l.DV_HASHKEY_HUB_PARTNER`;
export const DAY = "DAY(s.DV_APPLIED_TIMESTAMP)";
