// Changes of the model that would cost less. Each is priced as if it were the only one.
import { compile } from "../../compiler/compile";
import { allTables, sourcesOf } from "../../compiler/graph/dependencies";
import type { Plan } from "../../compiler/plan";
import type { Compute } from "../../compiler/settings";
import type { Bridge, Pit } from "../../compiler/vault";
import { count, listNames } from "../format";
import { type Demand, demandsOf, type KnownSizes, price, total } from "./estimate";
import { timesPerMonth } from "./frequency";
import { rounded } from "./rates";

interface Change {
  readonly text: string;
  readonly demands: readonly Demand[];
}

const GAPS = [
  { minutes: 15, written: "15 minutes" },
  { minutes: 60, written: "1 hour" },
];

/** The greatest saving first. */
export function advise(plan: Plan, runsPerMonth: number, sizes: KnownSizes): string[] {
  const demands = demandsOf(plan, runsPerMonth);
  const now = total(price(demands, sizes));
  const priced = [...oneWarehouse(demands), ...longerGap(plan, runsPerMonth), ...ownSchedule(plan, runsPerMonth)]
    .map((change) => ({ ...change, saved: now - total(price(change.demands, sizes)) }))
    .filter(({ saved }) => saved > now / 100)
    .sort((a, b) => b.saved - a.saved);
  return [
    ...priced.map(({ text, saved }) => `Save ${count(rounded(saved), "credit")} a month: ${text}`),
    ...withoutLastSeen(plan),
  ];
}

function oneWarehouse(demands: readonly Demand[]): Change[] {
  const compute: Compute = { kind: "managed", name: "", size: "XSMALL" };
  const text =
    "run everything on one warehouse, with vault.warehouses: {all: {size: x-small}}. Take a larger size once loads last minutes.";
  return [{ text, demands: demands.map((demand) => (demand.isFixed ? demand : { ...demand, compute })) }];
}

function longerGap(plan: Plan, runsPerMonth: number): Change[] {
  const gap = GAPS.find((each) => timesPerMonth(each) < runsPerMonth);
  if (!gap) return [];
  const text = `leave a longer gap between runs, with vault.schedule: ${gap.written}. Rows then wait that long at most.`;
  return [{ text, demands: demandsOf(plan, timesPerMonth(gap)) }];
}

function ownSchedule(plan: Plan, runsPerMonth: number): Change[] {
  const onSchedule = <T extends Pit | Bridge>(table: T): T =>
    table.load && !table.targetLag ? { ...table, schedule: table.schedule ?? { minutes: 60 } } : table;
  const { pits, bridges } = plan.vault;
  const names = [...pits, ...bridges].flatMap((table) =>
    onSchedule(table).schedule === table.schedule ? [] : table.table,
  );
  if (names.length === 0) return [];
  const changed = compile({ ...plan.vault, pits: pits.map(onSchedule), bridges: bridges.map(onSchedule) });
  const text = `build ${listNames(names)} less often than rows arrive, with schedule: 1 hour on each.`;
  return [{ text, demands: demandsOf(changed, runsPerMonth) }];
}

/** Its cost grows with the table, which a model does not know. */
function withoutLastSeen({ vault }: Plan): string[] {
  const rewritten = allTables(vault)
    .filter((table) => "audit" in table)
    .filter((table) => table.load && !table.readOnly && table.audit.lastSeen !== undefined)
    .filter((table) => sourcesOf(table).some(({ extract }) => extract === "full"));
  const [first] = rewritten;
  if (!first) return [];
  const tables = listNames(rewritten.map(({ table }) => table));
  return [
    `Leave out ${first.audit.lastSeen?.toLowerCase()}, with omit: [lastSeen], if nobody reads it. Each full extract updates it in every row of ${tables}.`,
  ];
}
