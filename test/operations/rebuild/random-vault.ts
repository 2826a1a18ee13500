// A model with every kind of table, and random deliveries for it: late rows, corrections, deletes and replays.
import fc from "fast-check";

import type { Delivery } from "./world";

const FIRST_SEED = Number(process.env.DV_TEST_SEED ?? 1);
export const SEEDS = Array.from({ length: Number(process.env.DV_SEEDS ?? 1) }, (_, index) => FIRST_SEED + index);

export function everyKind(mode: string): object {
  const holding = { customer: ["no"], account: ["acct"] };
  return {
    vault: { name: "shop", database: "SHOP", mode },
    sources: {
      crm: {
        appliedAt: "seen",
        deletedWhen: "op = 'D'",
        columns: { no: "varchar", name: "varchar", score: "varchar", town: "varchar", op: "varchar", seen: "date" },
      },
      phones: { appliedAt: "seen", columns: { no: "varchar", kind: "varchar", phone: "varchar", seen: "date" } },
      core: {
        appliedAt: "seen",
        extract: "full",
        columns: { acct: "number", no: "varchar", balance: "number(9,2)", seen: "date" },
      },
      lists: { appliedAt: "seen", columns: { no: "varchar", acct: "number", seen: "date" } },
      towns: { appliedAt: "seen", columns: { code: "varchar", title: "varchar", seen: "date" } },
    },
    hubs: { customer: { keys: ["no"], sources: { crm: ["no"] } }, account: { keys: ["acct"] } },
    links: { holds: { hubs: ["customer", "account"], sources: { core: holding, lists: holding } } },
    satellites: {
      profile: { hub: "customer", source: "crm", attributes: ["name", "score", "town"] },
      alive: { kind: "status", hub: "customer", source: "crm" },
      phones: { kind: "multiActive", hub: "customer", source: "phones", attributes: ["kind", "phone"] },
      owner: { kind: "effectivity", link: "holds", source: "core", drivingKey: ["account"] },
      held: { kind: "effectivity", link: "holds", source: "lists", drivingKey: ["customer"], partners: "many" },
      balance: { kind: "nonHistorized", link: "holds", source: "core", attributes: ["balance"] },
    },
    references: { town: { source: "towns", keys: ["code"], attributes: ["title"] } },
    pits: {
      customer: {
        hub: "customer",
        satellites: ["profile"],
        snapshots: { from: "2026-01-03", to: "2026-01-05", every: ["day"] },
      },
    },
  };
}

/** What `npm test` can afford. */
export function fewKinds(mode: string): object {
  const { vault, sources, hubs, satellites } = everyKind(mode) as Record<string, Record<string, unknown>>;
  return {
    vault,
    sources: { crm: sources?.crm },
    hubs: { customer: hubs?.customer },
    satellites: { profile: satellites?.profile },
  };
}

export function deliveries(seed: number, count: number): Delivery[] {
  const numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 4000 });
  const below = (limit: number): number => numbers.pop()! % limit;
  const pick = <Value>(...values: Value[]): Value => values[below(values.length)]!;
  const some = (total: number): number[] =>
    Array.from({ length: total }, (_, index) => index).filter(() => below(4) > 0);
  const day = (number: number): string => `2026-01-${String(number).padStart(2, "0")}`;
  const deleted = new Map<string, boolean>();
  return Array.from({ length: count }, (_, load) => ({
    crm: some(12 + load).map((key) => {
      // Mostly today's, and else late or a correction.
      const seen = day(below(3) > 0 ? 2 * load + 2 : 1 + below(2 * load + 2));
      // A delete that ties with another row depends on whether the table is read whole.
      if (!deleted.has(`${key} ${seen}`)) deleted.set(`${key} ${seen}`, below(8) === 0);
      return [
        `c${key}`,
        pick("Ann", "Ann", "Bo|b"),
        pick("1", "01", "2", null),
        pick("Rome", "Oslo"),
        deleted.get(`${key} ${seen}`) ? "D" : "U",
        seen,
      ];
    }),
    phones: some(4).flatMap((key) =>
      some(3).map((kind) => [`c${key}`, pick("home", "work"), `${kind}`, day(2 * load + 2)]),
    ),
    core: [0, ...some(5).map((key) => key + 1)].map((account) => [
      account,
      `c${below(3) + account}`,
      pick(1.5, 1.25, 7),
      day(2 * load + 2),
    ]),
    lists: some(3).flatMap((key) => some(3).map((account) => [`c${key}`, 10 + account, day(2 * load + 2)])),
    towns: some(3).map((code) => [`t${code}`, pick("North", "South"), day(2 * load + 2)]),
  }));
}
