import { inOwnLayout, type ReadOptions } from "./adopted/stored-rows";
import type { Editions } from "./editions/editions";
import { Hashing } from "./hashing";
import { inVault, tableName } from "./names";
import type { Plan } from "./plan";
import type { Settings } from "./settings";
import { objectId, type Sql } from "./sql";
import { planStaging, type Staging } from "./staging";
import { LONGEST_STREAM_LIST, streamListLength } from "./streams";
import type { AttributeHistory, History, LoadedTable, Source, Vault, VaultTable } from "./vault";

const UNCHANGED: AttributeHistory = { added: [], retired: [], rehash: false };

/** What every part of the compiler needs to know of the vault as a whole. */
export class Context {
  readonly settings: Settings;
  readonly hashing: Hashing;
  private streamListLength?: number;
  /** Of a vault with personal columns: its plan. It is there by the time that a task's body is asked for. */
  protectedPlan?: Plan;
  private readonly stagings: ReadonlyMap<string, Staging>;

  constructor(
    readonly vault: Vault,
    private readonly history: History = {},
    editions: Editions = new Map(),
  ) {
    this.settings = vault.settings;
    this.hashing = new Hashing(vault.settings);
    this.stagings = planStaging(vault, this.hashing, editions);
  }

  /** Whether the names of the vault's streams may be too many for the root to hand down. */
  get hasManyStreams(): boolean {
    return (this.streamListLength ??= streamListLength(this.vault)) > LONGEST_STREAM_LIST;
  }

  /** A mart, or a table of the vault's schema, as SQL names it. One in another tool's layout becomes a query to read. */
  table(table: VaultTable | { readonly table: string }): Sql {
    const stored = objectId("type" in table ? tableName(this.settings, table) : inVault(this.settings, table.table));
    return "audit" in table ? inOwnLayout(table, stored, this.hashing, this.readOptions(table)) : stored;
  }

  protected readOptions(table: LoadedTable): ReadOptions {
    return { retired: this.historyOf(table).retired };
  }

  staging(source: Source): Staging {
    const staging = this.stagings.get(source.name);
    if (!staging) throw new Error(`The vault has no source ${source.name}.`);
    return staging;
  }

  historyOf({ table }: LoadedTable): AttributeHistory {
    return (Object.hasOwn(this.history, table) && this.history[table]) || UNCHANGED;
  }
}
