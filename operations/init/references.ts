// Which columns point at other tables. Names suggest it, and values confirm it where rows are at hand.
import { isSameName, keyColumns, stemOf, subjectOf, tableMeant } from "./names";
import type { Finding, FoundTable, Reference } from "./tables";

/** Exports are seldom complete, so a column that is named like a key may have values that its table lacks. */
const SHARE_IF_NAMED = 0.5;
const SHARE_IF_UNNAMED = 0.9;
const FEWEST_IF_UNNAMED = 3;
const SUPERIOR = /^(parent|manager|boss|supervisor|reports_?to)(_?id)?$/;

/** Those that are declared, or else guesses. `keys` has the key of each table that can be pointed at. */
export async function findReferences(
  table: FoundTable,
  keys: ReadonlyMap<FoundTable, readonly string[]>,
  tables: readonly FoundTable[],
): Promise<Finding<Reference>[]> {
  if (table.declaredReferences.length > 0) return table.declaredReferences.map((value) => ({ value }));
  const found: Finding<Reference>[] = [];
  const names = keyColumns(table).map(({ name }) => name);
  const singles = [...keys].flatMap(([other, [target = "", ...more]]) => (more.length > 0 ? [] : { other, target }));

  for (const name of names.filter((column) => keys.get(table)?.join() !== column)) {
    const subject = subjectOf(table, name);
    // In ship_customer_id, the first word is a role.
    const meant = tableMeant(subject, tables) ?? tableMeant(subject?.replace(/^[^_]*_?/, ""), tables);
    const isNamed = ({ other, target }: (typeof singles)[number]): boolean =>
      other === table
        ? table.rows !== undefined &&
          (SUPERIOR.test(stemOf(table, name)) || (meant === table && /_/.test(subject ?? "")))
        : other === meant || isSameName(table, name, other, target);
    const named = singles.filter(isNamed).sort((a, b) => Number(b.other === meant) - Number(a.other === meant));
    // Any small number is some table's key, so only texts can speak for themselves.
    const unnamed = singles.filter(
      ({ other, target }) => other !== table && isText(table, name) && isText(other, target),
    );
    for (const candidate of new Set([...named, ...unnamed])) {
      const reference = await confirm(table, [name], candidate.other, [candidate.target], named.includes(candidate));
      if (!reference) continue;
      found.push(reference);
      break;
    }
  }

  for (const [other, targets] of keys) {
    const columns = targets.flatMap((target) => names.find((name) => isSameName(table, name, other, target)) ?? []);
    if (other === table || targets.length === 1 || columns.length < targets.length) continue;
    const reference = await confirm(table, columns, other, targets, true);
    if (reference) found.push(reference);
  }
  return found;
}

function isText({ columns }: FoundTable, column: string): boolean {
  return columns.some(({ name, type }) => name === column && type.kind === "VARCHAR");
}

async function confirm(
  table: FoundTable,
  columns: readonly string[],
  other: FoundTable,
  targets: readonly string[],
  isNamed: boolean,
): Promise<Finding<Reference> | undefined> {
  const value = { columns, table: other.name, targets };
  const named = `${columns.join(", ")} is named like the key of ${other.name}`;
  const { distinct = 0, found = 0 } = (other.rows && (await table.rows?.overlap(columns, other.rows, targets))) ?? {};
  if (isNamed && distinct === 0) return { value, guess: named };
  const share = `${found} of its ${distinct} values`;
  if (isNamed) return found >= SHARE_IF_NAMED * distinct ? { value, guess: `${named}, which has ${share}` } : undefined;
  const isLikely = found >= Math.max(FEWEST_IF_UNNAMED, SHARE_IF_UNNAMED * distinct);
  return isLikely ? { value, guess: `${columns.join(", ")} points at ${other.name}, which has ${share}` } : undefined;
}
