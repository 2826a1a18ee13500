// Whether an existing table has the columns that the model's loaders read and write.
import { servesAsItIs } from "../../compiler/deployment/adopted-types";
import { holds, widens } from "../../compiler/objects/table/columns";
import type { LiveColumn, LiveTable } from "../../compiler/deployment/live";
import { SEQUENCE } from "../../compiler/layout";
import { nearest } from "../../compiler/model";
import { isInstant } from "../../compiler/model/types";
import type { ColumnPlan, TablePlan } from "../../compiler/plan";
import type { AuditColumns, LoadedTable } from "../../compiler/vault";
import { type DataType, formatDataType } from "../../syntax/data-types";
import { listNames } from "../format";

export interface Candidate {
  readonly table: LoadedTable;
  readonly plan: TablePlan;
  readonly found: LiveTable;
}

const OMITTABLE: Partial<Record<keyof AuditColumns, string>> = {
  tenant: "tenant",
  task: "task",
  ticket: "ticket",
  user: "user",
  applied: "appliedAt",
  lastSeen: "lastSeen",
  collisionCode: "collisionCode",
};

const NEW_TABLE =
  "Give the model a new `table`, and after dv up bring the history with dv adopt --table NEW --from OLD.";

/** Each difference, with its fix. */
export function columnDifferences(candidate: Candidate): string[] {
  const { table, plan, found } = candidate;
  const stored = new Map(found.columns.map((column) => [column.name, column]));
  const spare = found.columns.filter(({ name }) => !plan.columns.some((column) => column.name === name));
  // Old rows need neither, so the next deployment adds them.
  const later = [SEQUENCE, table.layout?.isLoadTimeAdded && table.audit.loaded];
  const lacking = plan.columns.filter(({ name }) => !stored.has(name) && !later.includes(name));
  const retyped = plan.columns.flatMap((column) => typeDifference(candidate, column, stored.get(column.name)));
  return [...lackOf(candidate, lacking, spare), ...retyped, ...(lacking.length > 0 ? [] : unfilled(candidate, spare))];
}

function lackOf({ table }: Candidate, lacking: readonly ColumnPlan[], spare: readonly LiveColumn[]): string[] {
  const keys = new Map(
    Object.entries(OMITTABLE).map(([field, key]) => [table.audit[field as keyof AuditColumns], key]),
  );
  const audit = lacking.filter(({ name }) => keys.has(name)).map(({ name }) => name);
  const names = spare.map(({ name }) => name);
  const others = lacking
    .filter(({ name }) => !keys.has(name))
    .map(({ name, cause }) => {
      const fix = cause
        ? "Name the attribute as it is stored, or add it after adopting."
        : `Give its stored name in the model's keys, columnNames or vault.naming.${otherWay(table, name)}`;
      return `It has no column ${name}.${hint(name, names)} ${fix}`;
    });
  const omit = `Name them in vault.naming.columns, or leave them out with omit: [${audit.map((name) => keys.get(name)).join(", ")}].`;
  return audit.length === 0 ? others : [...others, `It lacks the audit columns ${audit.join(", ")}. ${omit}`];
}

function otherWay(table: LoadedTable, lacking: string): string {
  if (!("source" in table)) return "";
  if (table.drivingKey.length > 0 && !table.layout?.period) {
    return " For AutomateDV's layout, give columnNames its startDate, endDate and roles, and add hashdiff to omit.";
  }
  if (lacking === table.hashdiff) return " If it has none, add hashdiff to omit.";
  return table.kind.ownColumns.some(({ name }) => name === lacking)
    ? " If it is a boolean, name it as columnNames.isActive."
    : "";
}

function hint(lacking: string, spare: readonly string[]): string {
  const near = nearest(lacking, spare);
  if (near) return ` Is it ${near}?`;
  return spare.length > 0 ? ` The model does not name ${listNames(spare, 8)}.` : "";
}

function typeDifference({ plan, table }: Candidate, column: ColumnPlan, stored: LiveColumn | undefined): string[] {
  if (!stored) return [];
  const hashes = [
    ...("hashKey" in table ? [table.hashKey] : []),
    ...("hashdiff" in table ? [table.hashdiff] : []),
    ...("roles" in table ? table.roles.map(({ hashKey }) => hashKey) : []),
  ];
  const isHash = hashes.includes(column.name);
  const { type } = stored;
  if (holds(type, column.type) || servesAsItIs(plan, column, type) || (!isHash && widens(type, column.type))) return [];
  const fix = isHash ? "Set vault.hash.algorithm and format to match." : typeFix(table, column.name, type);
  return [
    `${column.name} is ${type ? formatDataType(type) : "of a type that no vault stores"}, where the model needs ${formatDataType(column.type)}. ${fix}`,
  ];
}

function typeFix({ audit, layout }: LoadedTable, name: string, type: DataType | undefined): string {
  const { start, end } = layout?.period ?? {};
  const times = { loadedAt: audit.loaded, appliedAt: audit.applied, startDate: start?.name, endDate: end?.name };
  const [time] = Object.entries(times).find(([, column]) => column === name) ?? [];
  if (time && type && isInstant(type) && type.kind !== "TIMESTAMP_NTZ") {
    return `Set timeTypes: {${time}: ${type.kind.toLowerCase()}}, on the table or in vault.naming.`;
  }
  if (Object.values(audit).includes(name)) return NEW_TABLE;
  return `Declare the source's column with the stored type. ${NEW_TABLE.replace("Give", "Or give")}`;
}

/** NOT NULL columns that would fail the first load, or the insert of a ghost or sentinel. */
function unfilled({ table, plan, found }: Candidate, spare: readonly LiveColumn[]): string[] {
  if (table.readOnly) return [];
  const { tenant, collisionCode } = table.audit;
  const payload = plan.columns.filter(({ name, required }) => !required && !Object.values(table.audit).includes(name));
  const nullInSeeds = [tenant, collisionCode, ...payload.map(({ name }) => name)];
  const [seeds, setting] = plan.seeds[0]?.name === "GHOST" ? ["ghost", "ghosts"] : ["sentinels", "sentinels"];
  return found.columns.flatMap((column) => {
    if (column.nullable) return [];
    const drop = `${column.name} is NOT NULL`;
    if (spare.includes(column))
      return `${drop}, and the model does not fill it. Add it to the model, or drop the constraint.`;
    if (found.missingSeeds.length === 0 || !nullInSeeds.includes(column.name)) return [];
    return `${drop}, which bars the ${seeds}. Drop the constraint, or set vault.${setting} to false.`;
  });
}
