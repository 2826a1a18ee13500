// Policies on columns: the clauses that attach them, and what the account shows of them.
import { quoteName } from "../../../syntax/quoting";
import { chunks } from "../../deployment/blocks";
import type { Notes } from "../../deployment/findings";
import { objectKey, type ObjectKey, type Traits } from "../../deployment/manifest";
import { allOf, OBJECTS_PER_QUERY, question, type Fields, type Inquiry } from "../../deployment/probes";
import { tableLabel } from "../../model/identifiers";
import type { PersonalColumn, PlannedObject } from "../../plan";
import { id, objectId, raw, sql, text, type Sql } from "../../sql";
import type { ObjectName } from "../../vault";

/** For each column with a masking policy, that policy's full name. */
export type LiveMasks = ReadonlyMap<string, string>;

function policyClause({ column, policy, using }: PersonalColumn): Sql | undefined {
  return (
    policy && sql`MASKING POLICY ${objectId(policy)}${using !== undefined && sql` USING (${id(column)}, ${id(using)})`}`
  );
}

/** For a column's definition, so that it never exists without its policy. */
export function inlineMask({ personal }: PlannedObject, name: string): Sql | undefined {
  const column = personal?.find((each) => each.column === name);
  return column?.policy && sql`WITH ${policyClause(column)}`;
}

/** FORCE exchanges a policy without a gap. */
export function setMask(kind: ObjectKey["kind"], name: ObjectName, column: PersonalColumn): Sql {
  return sql`ALTER ${raw(kind.toUpperCase())} ${objectId(name)} MODIFY COLUMN ${id(column.column)} SET ${policyClause(column)} FORCE`;
}

export const maskedColumns = ({ personal = [] }: Pick<PlannedObject, "personal">): PersonalColumn[] =>
  personal.filter(({ policy }) => policy);

export const masksOf = ({ personal = [] }: PlannedObject): Traits =>
  Object.fromEntries(personal.flatMap(({ column, policy }) => (policy ? [[column, tableLabel(policy)]] : [])));

export const hasItsMask = ({ column, policy }: PersonalColumn, live: LiveMasks | undefined): boolean =>
  live?.get(column) === (policy && tableLabel(policy));

export function reportUnmasked(column: string, notes: Notes): void {
  notes.drift(`Column ${column} has lost its masking policy, so others may have read it. It gets it back.`);
}

interface MaskRow extends ObjectName {
  object: string;
  column: string;
}

/** By `objectKey`. All of the objects must exist. */
export function* readMasks(database: string, objects: readonly ObjectKey[]): Inquiry<Map<string, LiveMasks>> {
  const select = (object: ObjectKey): [Fields<MaskRow>, Sql] => {
    const name = text(quoteName(database, object.schema ?? "", object.name));
    const domain = text(object.kind === "view" ? "VIEW" : "TABLE");
    return [
      {
        object: text(objectKey(object)),
        column: sql`REF_COLUMN_NAME`,
        database: sql`POLICY_DB`,
        schema: sql`POLICY_SCHEMA`,
        name: sql`POLICY_NAME`,
      },
      sql`
        TABLE(${id(database)}.INFORMATION_SCHEMA.POLICY_REFERENCES(REF_ENTITY_NAME => ${name}, REF_ENTITY_DOMAIN => ${domain}))
        WHERE POLICY_KIND = 'MASKING_POLICY' AND TAG_NAME IS NULL`,
    ];
  };
  const questions = chunks(objects, OBJECTS_PER_QUERY).map((some, index) =>
    question(`masks-${index + 1}`, some.map(select)),
  );
  const masks = new Map(objects.map((object) => [objectKey(object), new Map<string, string>()]));
  for (const row of yield* allOf(questions)) masks.get(row.object)?.set(row.column, tableLabel(row));
  return masks;
}
