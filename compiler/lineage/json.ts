import { formatDataType } from "../../syntax/data-types";
import { tableLabel } from "../model/identifiers";
import { type Dataset, type Derivation, type Edge, type Influence, type LineageColumn, origins, trace } from "./graph";

interface ColumnJson {
  readonly table: string;
  readonly column: string;
}

interface EdgeJson {
  readonly from: ColumnJson;
  readonly to: ColumnJson;
  readonly via: Derivation;
  readonly expression?: string;
}

/** A column that decides which rows a source has. */
interface InfluenceJson {
  readonly from: ColumnJson;
  readonly table: string;
  readonly via: Influence;
}

export interface TraceJson {
  readonly columns: readonly ColumnJson[];
  readonly sources: readonly ColumnJson[];
  readonly upstream: readonly EdgeJson[];
  readonly downstream: readonly EdgeJson[];
  readonly influences: readonly InfluenceJson[];
}

export interface LineageJson {
  readonly tables: readonly {
    readonly name: string;
    readonly kind: Dataset["kind"];
    readonly object: string;
    readonly renamedFrom?: string;
    readonly splitFrom?: string;
    readonly columns: readonly {
      readonly name: string;
      readonly type: string | null;
      readonly renamedFrom?: string;
      /** The hubs of the people whose data it holds. */
      readonly personal?: readonly string[];
    }[];
  }[];
  readonly edges: readonly EdgeJson[];
  readonly influences: readonly InfluenceJson[];
}

const columnJson = ({ dataset, name }: LineageColumn): ColumnJson => ({ table: dataset.name, column: name });
const edgeJson = ({ from, to, via }: Edge): EdgeJson => ({
  from: columnJson(from),
  to: columnJson(to),
  via,
  expression: to.expression,
});

export function lineageJson(datasets: readonly Dataset[]): LineageJson {
  const columns = datasets.flatMap((dataset) => dataset.columns);
  return {
    tables: datasets.map(({ name, kind, owner, object, columns }) => ({
      name,
      kind,
      object: tableLabel(object),
      renamedFrom: "origin" in owner ? owner.renamedFrom : undefined,
      splitFrom: "parent" in owner && kind === owner.type ? owner.splitFrom : undefined,
      columns: columns.map(({ name, type, renamedFrom, personal }) => ({
        name,
        type: type ? formatDataType(type) : null,
        renamedFrom,
        personal: personal?.hubs.map(({ label }) => label),
      })),
    })),
    edges: columns.flatMap((to) => to.inputs.map(({ column: from, via }) => edgeJson({ from, to, via }))),
    influences: influencesJson(datasets, () => true),
  };
}

/** Its influences are those on the sources behind the columns, and those of the columns and of all that they feed. */
export function traceJson(datasets: readonly Dataset[], start: readonly LineageColumn[]): TraceJson {
  const [upstream, downstream] = [trace(start, "inputs"), trace(start, "outputs")];
  const behind = new Set(upstream.map(({ from }) => from.dataset));
  for (const { dataset } of start) if (dataset.kind === "derived source") behind.add(dataset);
  const ahead = new Set([...start, ...downstream.map(({ to }) => to)]);
  return {
    columns: start.map(columnJson),
    sources: origins(start).map(columnJson),
    upstream: upstream.map(edgeJson),
    downstream: downstream.map(edgeJson),
    influences: influencesJson(datasets, (dataset, column) => behind.has(dataset) || ahead.has(column)),
  };
}

function influencesJson(
  datasets: readonly Dataset[],
  matters: (dataset: Dataset, column: LineageColumn) => boolean,
): InfluenceJson[] {
  return datasets.flatMap((dataset) =>
    dataset.influences
      .filter(({ column }) => matters(dataset, column))
      .map(({ column, via }) => ({ from: columnJson(column), table: dataset.name, via })),
  );
}
