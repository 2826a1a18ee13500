// How another model lets more people read the personal values that a vault holds.
import type { Plan, TablePlan } from "../plan";

const hasPersonal = ({ tables }: Plan): boolean => tables.some(({ personal = [] }) => personal.length > 0);

/** The edits of `vault.privacy` that do, each as a sentence. They reach every personal column. */
export function widenedPrivacy(before: Plan, after: Plan): string[] {
  if (!hasPersonal(before)) return [];
  const [old, now] = [before.vault.settings.privacy, after.vault.settings.privacy];
  const roles = now.clear.filter((role) => !old.clear.includes(role));
  return [
    ...(roles.length > 0 ? [`${roles.join(", ")} will read every personal value in the clear.`] : []),
    ...(old.masking === "policies" && now.masking === "views"
      ? ["The masking policies come off, so a role that was granted a table by hand will read its personal values."]
      : []),
  ];
}

/** The columns that stay in their tables, and are no longer personal. */
export function unmaskedColumns(before: Plan, after: Plan): string[] {
  const label = ({ name }: TablePlan): string => `${name.schema}.${name.name}`;
  const tables = new Map(after.tables.map((table) => [label(table), table]));
  return before.tables.flatMap((old) => {
    const { columns = [], personal = [] } = tables.get(label(old)) ?? {};
    // Hashdiffs, sightings and the quarantine are masked only for the sake of these.
    const hashdiff = old.owner !== "vault" && "hashdiff" in old.owner ? old.owner.hashdiff : undefined;
    const values = ["landing", "vault"].includes(old.role)
      ? old.personal?.filter(({ column }) => column !== hashdiff)
      : [];
    return columns
      .filter(({ name, renamedFrom }) => values?.some(({ column }) => [name, renamedFrom].includes(column)))
      .filter(({ name }) => !personal.some(({ column }) => column === name))
      .map(({ name }) => `${label(old)}.${name}`);
  });
}
