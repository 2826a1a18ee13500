// What the site's search can find.
import type { Dataset } from "../compiler/lineage";
import { tableLabel } from "../compiler/model/identifiers";
import type { Owner } from "../compiler/plan";
import { columnAnchor, describeKind, kindOf, pageOf, type Part, sqlAddress, taskRow, titleOf } from "./addresses";
import type { Statement } from "../compiler/deployment/by-owner";

/** A table, source, view, task or other object. */
interface Entry {
  readonly name: string;
  /** Such as `View`. */
  readonly what: string;
  readonly style: string;
  readonly address: string;
  /** Its qualified names. */
  readonly paths: readonly string[];
  readonly description?: string;
  readonly columns: readonly ColumnEntry[];
}

/** The last is the paths of the views that show the column too. */
type ColumnEntry = readonly [name: string, address: string, description: string, alsoIn: readonly string[]];

/** The parts of the model first, which is their order among equally good matches. */
export function searchEntries(
  datasets: ReadonlyMap<Part, readonly Dataset[]>,
  statements: ReadonlyMap<Owner, readonly Statement[]>,
): Entry[] {
  const objects = [...statements].flatMap(([owner, own]) =>
    own.flatMap((statement) => objectEntry(statement, owner === "vault" ? [] : (datasets.get(owner) ?? []))),
  );
  return [...[...datasets].map(([part, own]) => partEntry(part, own)), ...objects];
}

function partEntry(part: Part, [main, ...others]: readonly Dataset[]): Entry {
  const alsoIn = (name: string): string[] =>
    others
      .filter(({ columns }) => columns.some((column) => column.name === name))
      .map(({ object }) => tableLabel(object));
  return {
    name: titleOf(part),
    what: describeKind(part),
    style: kindOf(part),
    address: pageOf(part),
    paths: [...(main ? [tableLabel(main.object)] : []), `${kindOf(part)}s.${part.name}`],
    description: part.description,
    columns: (main?.columns ?? []).map(({ name, description = "" }) => [
      name,
      `#${columnAnchor(name)}`,
      description,
      alsoIn(name),
    ]),
  };
}

/** Nothing for the object that is the part itself. A view lists only the columns that it adds. */
function objectEntry({ kind, object, creates }: Statement, [main, ...others]: readonly Dataset[]): Entry[] {
  const path = tableLabel(object.name);
  if (!creates || (main && tableLabel(main.object) === path)) return [];
  const { owner, name } = object;
  const columns = others.find((dataset) => tableLabel(dataset.object) === path)?.columns ?? [];
  const added = columns.filter((column) => !main?.columns.some((own) => own.name === column.name));
  return [
    {
      name: name.name,
      what: kind,
      style: owner === "vault" ? "source" : kindOf(owner),
      address: "after" in object ? taskRow(name.name) : sqlAddress(object),
      paths: [path],
      columns: added.map((column) => [column.name, "", column.description ?? "", []]),
    },
  ];
}
