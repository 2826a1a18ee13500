import type { TableFacts } from "../deployment/manifest";
import { Hashing } from "../hashing";
import { inVault } from "../names";
import type { Plan } from "../plan";
import { columnOf, join, objectId, sql, type Sql } from "../sql";
import type { LoadedTable, Vault } from "../vault";

/** What all checks of one vault share. */
export class Scope {
  readonly vault: Vault;
  readonly hashing: Hashing;

  constructor(
    readonly plan: Plan,
    readonly factsOf: (table: LoadedTable) => TableFacts | undefined = () => undefined,
  ) {
    this.vault = plan.vault;
    this.hashing = new Hashing(plan.vault.settings);
  }

  table({ table }: { readonly table: string }): Sql {
    return objectId(inVault(this.vault.settings, table));
  }

  /** The key of a row of the table with the alias `t`, for people. */
  key(table: LoadedTable): Sql {
    if (table.type !== "reference") return this.hashing.hex(columnOf("t", table.hashKey));
    const parts = table.keys.map(({ name }) => sql`TO_VARCHAR(${columnOf("t", name)})`);
    return join(parts, " || ', ' || ");
  }
}
