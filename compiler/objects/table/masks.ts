// How a table's personal columns have to change their policies.
import type { Notes } from "../../deployment/findings";
import type { TableFacts } from "../../deployment/manifest";
import { tableLabel } from "../../model/identifiers";
import type { TablePlan } from "../../plan";
import { hasItsMask, maskedColumns, reportUnmasked, type LiveMasks } from "../masking-policy/attached";
import type { Explained } from "./columns";

/** `changes` are the table's other changes. A column that they make has its policy from the start. */
export function compareMasks(
  table: TablePlan,
  before: TableFacts | undefined,
  found: LiveMasks | undefined,
  changes: readonly Explained[],
  notes: Notes,
): Explained[] {
  const all = changes.map(({ change }) => change);
  const added = all.flatMap((change) => (change.kind === "add" ? change.column.name : []));
  const isRemade = all.some(({ kind }) => kind === "create" || kind === "rebuild");
  const now = (name: string): string =>
    all.flatMap((change) => (change.kind === "rename" && change.from === name ? change.to : []))[0] ?? name;
  const live = new Map([...(found ?? [])].map(([column, policy]) => [now(column), policy]));
  const recorded = new Map(before?.personal?.map((each) => [now(each.column), each]));

  const attached = maskedColumns(table).flatMap((wanted): Explained[] => {
    const { column, policy } = wanted;
    if (isRemade || added.includes(column) || !policy || hasItsMask(wanted, live)) return [];
    const former = recorded.get(column)?.policy;
    const isDrift = former !== undefined && tableLabel(former) === tableLabel(policy);
    if (isDrift) reportUnmasked(column, notes);
    else if (!former && live.has(column)) {
      notes.refuse(`Column ${column} has the policy ${live.get(column)}. Name that in its \`mask\`, or take it off.`);
    }
    return [
      { change: { kind: "mask", column }, reason: `Column ${column} is masked by ${policy.name}.`, modelled: !isDrift },
    ];
  });

  const detached = [...recorded].flatMap(([column, former]): Explained[] => {
    const planned = table.personal?.find((each) => each.column === column);
    if (!planned && table.columns.some(({ name }) => name === column)) {
      const loss = `LOSS OF PROTECTION: Column ${column} is no longer personal. Every reader will see it, and dv erase will leave it.`;
      notes.change("update", loss, "warning");
    }
    if (isRemade || planned?.policy || !former.policy || !hasItsMask({ ...former, column }, live)) return [];
    return [
      { change: { kind: "unmask", column }, reason: `Column ${column} loses its masking policy.`, modelled: !!planned },
    ];
  });
  return [...attached, ...detached];
}
