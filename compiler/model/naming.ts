import type { LoadedKind, TableKind } from "../kinds/kind";
import type { AuditColumns, LoadedTable, VaultTable } from "../vault";
import { readName, storedName } from "./identifiers";
import type { Path, Problems } from "./problems";
import type { Draft, VaultDraft } from "./shape";

const COLUMNS = {
  hubKey: "DV_HASHKEY_HUB_{name}",
  linkKey: "DV_HASHKEY_LNK_{name}",
  hashdiff: "DV_HASHDIFF",
  appliedAt: "DV_APPLIED_TIMESTAMP",
  loadedAt: "DV_LOAD_TIMESTAMP",
  recordSource: "DV_RECORDSOURCE",
  tenant: "DV_TENANT_ID",
  task: "DV_TASK_ID",
  ticket: "DV_JIRA_ID",
  user: "DV_USER_ID",
  collisionCode: "DV_COLLISIONCODE",
  lastSeen: "LAST_SEEN_DATE",
};

type SystemColumn = keyof typeof COLUMNS;
type Omitted = Exclude<NonNullable<Draft<"hubs">["given"]["omit"]>[number], "hashdiff">;

const PLACEHOLDER = /\{(\w*)\}/g;

/** The names of tables and of the columns that the vault adds: a table's own choice, else the vault's pattern. */
export class Naming {
  constructor(
    private readonly given: NonNullable<VaultDraft["naming"]>,
    private readonly problems: Problems,
  ) {
    for (const group of ["tables", "columns"] as const) {
      for (const [key, pattern = ""] of Object.entries<string | undefined>(given[group] ?? {})) {
        const allowed = key === "satellite" ? ["name", "parent", "source"] : ["name"];
        for (const [written, name = ""] of pattern.matchAll(PLACEHOLDER)) {
          if (allowed.includes(name.toLowerCase())) continue;
          const fix = `Use ${allowed.map((word) => `{${word}}`).join(", ")}.`;
          problems.add("invalid-value", ["vault", "naming", group, key], `The pattern cannot hold ${written}.`, fix);
        }
      }
    }
  }

  table(
    type: VaultTable["type"],
    kind: TableKind,
    draft: { label: string; path: Path; given: { table?: string } },
    more = {},
  ): string {
    if (draft.given.table !== undefined) return readName(draft.given.table, [...draft.path, "table"], this.problems);
    return fill(this.given.tables?.[type] ?? kind.tablePattern, { name: storedName(draft.label), ...more });
  }

  /** @param name The stored name of the table or role that the column belongs to. */
  column(column: SystemColumn, name: string, own: string | undefined, path: Path): string {
    if (own !== undefined) return readName(own, [...path, "columnNames"], this.problems);
    return fill(this.given.columns?.[column] ?? COLUMNS[column], { name });
  }

  audit(
    type: LoadedTable["type"],
    kind: LoadedKind,
    { label, path, given }: Draft<"hubs" | "links" | "satellites" | "references">,
  ): AuditColumns {
    const foreign: readonly string[] = kind.foreignColumns;
    for (const key of kind.foreignColumns.filter((key) => given.columnNames?.[key] !== undefined)) {
      this.problems.add("misplaced-key", [...path, "columnNames", key], `A ${type} has no such column.`, "Remove it.");
    }
    const omitted = given.omit ?? this.given.omit ?? [];
    const name = (key: Omitted | "recordSource" | "loadedAt"): string =>
      this.column(key, storedName(label), given.columnNames?.[key], path);
    const optional = (key: Omitted): string | undefined =>
      omitted.includes(key) || foreign.includes(key) ? undefined : name(key);
    return {
      tenant: optional("tenant"),
      task: optional("task"),
      ticket: optional("ticket"),
      user: optional("user"),
      recordSource: name("recordSource"),
      applied: optional("appliedAt"),
      loaded: name("loadedAt"),
      lastSeen: optional("lastSeen"),
      collisionCode: optional("collisionCode"),
    };
  }
}

function fill(pattern: string, values: Readonly<Record<string, string | undefined>>): string {
  return storedName(pattern).replace(PLACEHOLDER, (written, key: string) => values[key.toLowerCase()] ?? written);
}
