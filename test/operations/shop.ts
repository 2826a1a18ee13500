import { stringify } from "yaml";
import { merged } from "../support/models";

const columns = { id: "varchar", tier: "varchar", at: "timestamp_ntz" };

const SHOP = {
  vault: { name: "shop", database: "SHOP" },
  sources: { crm: { appliedAt: "at", columns } },
  hubs: { customer: { keys: ["id"], sources: { crm: ["id"] } } },
  satellites: { profile: { hub: "customer", source: "crm", attributes: ["tier"] } },
};

/** A second source, whose orders name customers. */
export const ORDERS = {
  sources: { orders: { appliedAt: "at", columns: { no: "varchar", id: "varchar", at: "timestamp_ntz" } } },
  hubs: { order: { keys: ["no"], sources: { orders: ["no"] } } },
  links: { placed: { hubs: ["order", "customer"], sources: { orders: { order: ["no"], customer: ["id"] } } } },
};

/** One source, hub and satellite, with the changes merged in. */
export function shop(...changes: object[]): { "vault.yaml": string } {
  return { "vault.yaml": stringify(changes.reduce<unknown>(merged, SHOP), { aliasDuplicateObjects: false }) };
}

/** Rows are written as in SQL, and a number stands for that day of January. */
export function insert(source: string, ...rows: (string | number | null)[][]): string {
  const literal = (value: string | number | null): string =>
    value === null ? "NULL" : typeof value === "number" ? `'2026-01-${String(value).padStart(2, "0")}'` : `'${value}'`;
  return `INSERT INTO LANDING.${source} VALUES ${rows.map((row) => `(${row.map(literal).join(", ")})`).join(", ")};`;
}

export function statuses({ tasks }: { tasks: { name: string; table: string | null; status: string }[] }): object {
  return Object.fromEntries(tasks.filter((t) => t.table).map((t) => [t.name.replace("TASK_LOAD_", ""), t.status]));
}
