// Which columns fill each column of a vault table, as the model maps them.
import { SEQUENCE, extractTime, hashedAttributes, type Versioned } from "../layout";
import type { Column, LoadedTable, Source, VaultTable } from "../vault";
import type { Derivation } from "./graph";
import { namesIn } from "./user-sql";

export interface Mapping {
  /** Nothing, where the table lacks that audit column. */
  readonly column: string | undefined;
  readonly from: Source | VaultTable;
  readonly inputs: readonly string[];
  readonly via: Derivation;
}

type Mapper = (
  column: string | undefined,
  inputs: readonly (Pick<Column, "name"> | undefined)[],
  via: Derivation,
) => Mapping;

export const mapperOf =
  (from: Mapping["from"]): Mapper =>
  (column, inputs, via) => ({ column, from, via, inputs: inputs.flatMap((input) => input?.name ?? []) });

/** The audit columns that come from the rows. */
export function timeMappings(table: LoadedTable, source: Source): Mapping[] {
  const { audit } = table;
  const [map, time] = [mapperOf(source), ("source" in table ? extractTime(table) : undefined) ?? source.appliedAt];
  return [
    map(audit.applied, [time], "copy"),
    map(audit.lastSeen, [time], "aggregate"),
    map(audit.recordSource, [source.recordSourceColumn], "copy"),
  ];
}

export function versionMappings(table: Versioned): Mapping[] {
  const map = mapperOf(table.source);
  const attributes = hashedAttributes(table);
  return [
    ...attributes.map(({ name, from }) => map(name, [from], "copy")),
    map(table.hashdiff, table.hashedColumns ?? attributes.map(({ from }) => from), "hash"),
    map(SEQUENCE, [table.source.orderBy], "copy"),
    ...timeMappings(table, table.source),
  ];
}

/** The columns that `deletedWhen` reads. */
export function deletionColumns({ deletedWhen, columns }: Source): Pick<Column, "name">[] {
  return namesIn(deletedWhen, columns).map((name) => ({ name }));
}

export function copied(from: VaultTable, name: string, column = name): Mapping {
  return { column, from, inputs: [name], via: "copy" };
}
