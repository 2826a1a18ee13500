import type { DataType } from "../../syntax/data-types";
import type { Personal } from "../privacy/people";
import type { ObjectName, Source, VaultTable } from "../vault";

/** How a value gets from one column into another. */
export type Derivation = "copy" | "expression" | "aggregate" | "hash";
/** How a column decides which rows there are, without its value going into them. */
export type Influence = "filter" | "join" | "group";

/** A source, a table, or a view or function over one. */
export interface Dataset {
  readonly name: string;
  readonly kind: "source" | "derived source" | VaultTable["type"] | "view" | "function";
  readonly owner: Source | VaultTable;
  /** Where it is in the database. A derived source is its staging view. */
  readonly object: ObjectName;
  readonly columns: LineageColumn[];
  readonly influences: Input<Influence>[];
}

export interface LineageColumn {
  readonly dataset: Dataset;
  readonly name: string;
  readonly type?: DataType;
  readonly description?: string;
  readonly renamedFrom?: string;
  /** Of a column under `derive`. */
  readonly expression?: string;
  personal?: Personal;
  readonly inputs: Input[];
  /** The columns that have this one among their inputs. */
  readonly outputs: Input[];
}

export interface Input<Via = Derivation> {
  readonly column: LineageColumn;
  readonly via: Via;
}

export type Direction = "inputs" | "outputs";

export interface Edge {
  readonly from: LineageColumn;
  readonly to: LineageColumn;
  readonly via: Derivation;
}

export function connect(to: LineageColumn, inputs: readonly Input[]): void {
  const known = new Set(to.inputs.map(({ column }) => column));
  for (const { column, via } of inputs) {
    if (known.has(column)) continue;
    known.add(column);
    to.inputs.push({ column, via });
    column.outputs.push({ column: to, via });
  }
}

/** Every edge that can be reached from these columns, nearest first. */
export function trace(start: readonly LineageColumn[], direction: Direction): Edge[] {
  const reached = new Set(start);
  const edges: Edge[] = [];
  for (const near of reached) {
    for (const { column: far, via } of near[direction]) {
      edges.push(direction === "inputs" ? { from: far, to: near, via } : { from: near, to: far, via });
      reached.add(far);
    }
  }
  return edges;
}

/** The columns of landing and source tables that a column is made of, through any number of steps. */
export function origins(start: readonly LineageColumn[]): LineageColumn[] {
  const columns = new Set(trace(start, "inputs").map(({ from }) => from));
  return [...columns].filter(({ dataset, expression }) => dataset.kind === "source" && expression === undefined);
}

/** Every dataset whose values or rows depend on these columns, through any number of steps. */
export function dependants(start: readonly LineageColumn[], datasets: readonly Dataset[]): Dataset[] {
  const influenced = new Map<LineageColumn, Dataset[]>();
  for (const dataset of datasets) {
    for (const { column } of dataset.influences) influenced.set(column, [...(influenced.get(column) ?? []), dataset]);
  }
  const reached = new Set(start);
  for (const near of reached) {
    for (const { column } of near.outputs) reached.add(column);
    for (const { columns } of influenced.get(near) ?? []) for (const column of columns) reached.add(column);
  }
  const touched = new Set([...reached].map(({ dataset }) => dataset));
  return datasets.filter((dataset) => touched.has(dataset));
}

export const columnId = ({ dataset, name }: LineageColumn): string => `${dataset.name}.${name}`;
