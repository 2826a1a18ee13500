import type { DerivedSource, Sample, Source, TableSource } from "../../syntax/ast";
import { NULL } from "../values";
import { aliased, type BoundSource } from "./bound-source";
import { Columns, outputColumns } from "./columns";
import type { Relation } from "./environment";
import { bindJoin } from "./joins";
import { bindPivot, bindUnpivot } from "./pivots";
import { type Context, resolveObjectName, scopeOf } from "./scope";
import { bindCorrelated } from "./subqueries";
import { bindTableFunction } from "./table-functions";

const DUAL: Relation = { sql: "(SELECT NULL AS c1)", columns: outputColumns([{ ...NULL, name: "COLUMN1" }]) };

/** `left` holds the columns that a lateral source may name. */
export function bindSource(source: Source, context: Context, left = Columns.NONE): BoundSource {
  switch (source.kind) {
    case "table":
      return aliased(sampled(bindTable(source, context), source.sample, context), source.alias);
    case "derived":
      return aliased(sampled(bindDerived(source, context, left), source.sample, context), source.alias);
    case "function":
      return bindTableFunction(source, scopeOf(context, "a table function", left));
    case "pivot":
      return aliased(bindPivot(source, context), source.alias);
    case "unpivot":
      return aliased(bindUnpivot(source, context), source.alias);
    case "join":
      return bindJoin(source, context);
  }
}

function bindTable(source: TableSource, context: Context): Relation {
  const name = resolveObjectName(source.name, context.environment);
  const isDual = name.length === 1 && name[0] === "DUAL";
  const common = name.length === 1 ? context.commonTables.get(name[0] ?? "") : undefined;
  const relation = common ?? (isDual ? DUAL : context.environment.relation(name));
  for (const feature of relation.features ?? []) context.features.add(feature);
  return { ...relation, path: relation.path ?? name };
}

function bindDerived({ query, lateral }: DerivedSource, context: Context, left: Columns): Relation {
  if (lateral) context.features.add("lateral joins");
  const { sql, columns } = lateral
    ? bindCorrelated(query, scopeOf(context, "LATERAL", left))
    : context.binders.query(query, context);
  return { sql: `(${sql})`, columns };
}

function sampled(relation: Relation, sample: Sample | undefined, context: Context): Relation {
  if (!sample) return relation;
  context.features.add("SAMPLE");
  const size = sample.unit === "ROWS" ? `${sample.size} ROWS` : `${sample.size} PERCENT (bernoulli)`;
  return { ...relation, narrowed: undefined, sql: `(SELECT * FROM ${relation.sql} USING SAMPLE ${size})` };
}
