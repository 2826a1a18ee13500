import type { Expression, PivotSource, UnpivotSource } from "../../syntax/ast";
import { VARCHAR } from "../../syntax/data-types";
import { columnsUsed } from "../../syntax/references";
import { callFunction, NULL, textLiteral, unify } from "../values";
import { type Field, freshName, outputColumns, selectList, zip } from "./columns";
import type { Relation } from "./environment";
import { compilationError } from "./errors";
import { bindColumn } from "./names";
import { isAggregate } from "./predicates";
import { bind, type Context, scopeOf } from "./scope";

export function bindPivot({ source, aggregate, column, values, otherwise }: PivotSource, context: Context): Relation {
  context.features.add("PIVOT or UNPIVOT");
  const [measure] = aggregate.args;
  if (!measure || aggregate.args.length > 1 || !isAggregate(aggregate)) {
    throw compilationError("PIVOT needs an aggregate function of one column.");
  }
  const input = context.binders.source(source, context);
  const scope = scopeOf(context, "PIVOT", input.columns);
  const consumed = [column, ...columnsUsed(measure)].map((reference) => bindColumn(reference, scope));
  const keys = input.columns.all.fields.filter((field) => !consumed.includes(field));
  const cells = values.map(({ expression, alias, text }): Field => {
    const when: Expression = { kind: "binary", operator: "IS NOT DISTINCT FROM", left: column, right: expression };
    const picked = bind({ kind: "case", branches: [{ when, then: measure }] }, scope);
    const total = callFunction(aggregate.name.join("."), [picked], context.values);
    const value = otherwise
      ? callFunction("COALESCE", [total, bind(otherwise, scopeOf(context, "PIVOT"))], context.values)
      : total;
    return { ...value, name: alias ?? text };
  });
  const groupBy = keys.length > 0 ? ` GROUP BY ${keys.map(({ sql }) => sql).join(", ")}` : "";
  const fields = [...keys, ...cells];
  return { sql: `(SELECT ${selectList(fields)} FROM ${input.sql}${groupBy})`, columns: outputColumns(fields) };
}

export function bindUnpivot(unpivot: UnpivotSource, context: Context): Relation {
  context.features.add("PIVOT or UNPIVOT");
  const input = context.binders.source(unpivot.source, context);
  const consumed = unpivot.columns.map((reference) =>
    bindColumn(reference, scopeOf(context, "UNPIVOT", input.columns)),
  );
  const cells = unify(consumed, context.values);
  const rows = zip(unpivot.columns, cells).map(([{ name }, cell]) => `SELECT ${selectList([textLiteral(name), cell])}`);
  const alias = freshName("r");
  const fields: Field[] = [
    ...input.columns.all.fields.filter((field) => !consumed.includes(field)),
    { name: unpivot.nameColumn, type: VARCHAR, sql: `${alias}.c1` },
    { name: unpivot.valueColumn, type: (cells[0] ?? NULL).type, sql: `${alias}.c2` },
  ];
  const where = unpivot.includeNulls ? "" : ` WHERE ${alias}.c2 IS NOT NULL`;
  const from = `${input.sql} CROSS JOIN (${rows.join(" UNION ALL ")}) AS ${alias}`;
  return { sql: `(SELECT ${selectList(fields)} FROM ${from}${where})`, columns: outputColumns(fields) };
}
