// A table's step makes its procedures, and reverts nothing. So the gate and the teardown drop them.
import { allOf, question } from "../../deployment/probes";
import type { ProcedurePlan } from "../../plan";
import { parametersOf } from "../../run/procedures";
import { id, list, raw, sql, text } from "../../sql";
import { quoteBlock } from "../../../syntax/quoting";
import { commentClause, creating } from "../ddl";
import { leavingAtGate } from "../function";
import type { ObjectType } from "../object-type";
import { liveQuery, queryType, type QueryObject } from "../query-object";
import { sealedIn, type SealedRow } from "../seal";

export const procedures: ObjectType<"procedure", QueryObject<ProcedurePlan>> = {
  ...queryType("procedure", (plan) => plan.procedures),
  // With the caller's rights it sees the task's temporary tables, and joins its transaction.
  create: ({ plan: { name, comment }, statement }, existing) => sql`
    ${creating(sql`PROCEDURE`, name, existing)}(${list(parametersOf(name.name).map(({ name, type }) => sql`${raw(name.toLowerCase())} ${raw(type.kind)}`))})
    RETURNS VARCHAR LANGUAGE SQL
    ${commentClause(comment)}
    EXECUTE AS CALLER
    AS ${raw(quoteBlock(`\n${statement}\n`))}`,
  fingerprint: undefined,
  grants: {},
  outputs: undefined,
  datasets: undefined,

  *read({ settings: { database, schemas } }) {
    const fields = { ...sealedIn(sql`PROCEDURE_DEFINITION`), schema: sql`PROCEDURE_SCHEMA`, name: sql`PROCEDURE_NAME` };
    const from = sql`${id(database)}.INFORMATION_SCHEMA.PROCEDURES WHERE PROCEDURE_SCHEMA = ${text(schemas.utilities)}`;
    const rows = yield* allOf([question<SealedRow>("procedures", [[fields, from]])]);
    return rows.sort((a, b) => Number(a.sealed ?? 0) - Number(b.sealed ?? 0)).map((row) => liveQuery("procedure", row));
  },
  whenDropped: "It is recreated.",
  isReplaced: undefined,
  additions: {},
  drops: {
    signature: (name) => sql`(${list(parametersOf(name).map(({ type }) => raw(type.kind)))})`,
    atGate: leavingAtGate("procedure"),
    atTeardown: () => true,
  },
  provider: undefined,
};
