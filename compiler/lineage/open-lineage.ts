// Design-time lineage, as job events: https://openlineage.io/docs/spec/object-model
import { formatDataType } from "../../syntax/data-types";
import { tableLabel } from "../model/identifiers";
import type { Dataset, Derivation, Influence, Input, LineageColumn } from "./graph";

export interface EventOptions {
  /** Of the datasets, such as `snowflake://myorg-myaccount`. */
  readonly namespace: string;
  readonly producer: string;
  readonly eventTime: string;
}

const SPEC = "https://openlineage.io/spec";
const FACET_VERSIONS = { SchemaDatasetFacet: "1-1-1", ColumnLineageDatasetFacet: "1-2-0" };

const TRANSFORMATIONS: Readonly<Record<Derivation | Influence, object>> = {
  copy: { type: "DIRECT", subtype: "IDENTITY" },
  expression: { type: "DIRECT", subtype: "TRANSFORMATION" },
  aggregate: { type: "DIRECT", subtype: "AGGREGATION" },
  hash: { type: "DIRECT", subtype: "TRANSFORMATION", description: "hash", masking: true },
  filter: { type: "INDIRECT", subtype: "FILTER" },
  join: { type: "INDIRECT", subtype: "JOIN" },
  group: { type: "INDIRECT", subtype: "GROUP_BY" },
};

/** An event for each of these datasets that is made from others. */
export function openLineageEvents(
  datasets: readonly Dataset[],
  { namespace, producer, eventTime }: EventOptions,
): object[] {
  const facet = (name: keyof typeof FACET_VERSIONS, content: object): object => ({
    _producer: producer,
    _schemaURL: `${SPEC}/facets/${FACET_VERSIONS[name]}/${name}.json#/$defs/${name}`,
    ...content,
  });
  const describe = ({ object, columns }: Dataset, facets: object = {}): object => {
    const fields = columns
      .filter(isStored)
      .map(({ name, type, description }) => ({ name, type: type && formatDataType(type), description }));
    return {
      namespace,
      name: tableLabel(object),
      facets: { schema: facet("SchemaDatasetFacet", { fields }), ...facets },
    };
  };
  const inputField = ({ column, via }: Input<Derivation | Influence>): object => {
    return {
      namespace,
      name: tableLabel(column.dataset.object),
      field: column.name,
      transformations: [TRANSFORMATIONS[via]],
    };
  };

  return datasets.flatMap((output) => {
    const fields = output.columns.filter(isStored).map(({ name, inputs }) => ({ name, inputs: stored(inputs) }));
    const direct = fields.flatMap(({ inputs }) => inputs);
    const influences = stored(influencesOn(output, new Set(direct.map(({ column }) => column.dataset))));
    const read = new Set([...direct, ...influences].map(({ column }) => column.dataset));
    if (read.size === 0) return [];
    const columnLineage = facet("ColumnLineageDatasetFacet", {
      fields: Object.fromEntries(
        fields
          .filter(({ inputs }) => inputs.length > 0)
          .map(({ name, inputs }) => [name, { inputFields: inputs.map(inputField) }]),
      ),
      dataset: influences.map(inputField),
    });
    return {
      eventTime,
      producer,
      schemaURL: `${SPEC}/2-0-2/OpenLineage.json#/$defs/JobEvent`,
      job: { namespace, name: tableLabel(output.object) },
      inputs: [...read].map((input) => describe(input)),
      outputs: [describe(output, { columnLineage })],
    };
  });
}

/** A source's table is not filtered itself: its filters act on the tables that it feeds. */
function influencesOn(output: Dataset, read: ReadonlySet<Dataset>): Input<Influence>[] {
  if (output.kind === "source") return [];
  const own = output.influences.filter(({ column }) => column.dataset !== output);
  return [...own, ...[...read].flatMap((input) => input.influences.filter(({ column }) => column.dataset === input))];
}

function isStored({ expression }: LineageColumn): boolean {
  return expression === undefined;
}

/** A column under `derive` is in no table, so the columns that it is computed from take its place. */
function stored<Via extends string>(inputs: readonly Input<Via>[]): Input<Via | "expression">[] {
  return inputs.flatMap(({ column, via }): Input<Via | "expression">[] => {
    if (isStored(column)) return [{ column, via }];
    return stored(column.inputs.map((input) => ({ column: input.column, via: via === "copy" ? "expression" : via })));
  });
}
