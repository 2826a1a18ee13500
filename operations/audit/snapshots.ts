// A PIT or bridge is computed afresh from the tables that it is built from, and compared with what its task has stored.
import type { Check, Scope } from "../../compiler/audit/scope";
import { SNAPSHOTS } from "../../compiler/bookkeeping";
import { allTables } from "../../compiler/graph/dependencies";
import { inUtilities } from "../../compiler/names";
import { SNAPSHOT_DATE, calendar, lastDay } from "../../compiler/snapshots/calendar";
import type { Content } from "../../compiler/snapshots/content";
import { definitionOf } from "../../compiler/snapshots/plan";
import { id, join, list, objectId, sql, text, unionAll, type Sql } from "../../compiler/sql";
import type { Bridge, Pit, SnapshotTable, Vault } from "../../compiler/vault";
import { records, type Connection } from "../../syntax/connection";

/** One table of a PIT or bridge. */
export interface Snapshots extends SnapshotTable {
  readonly owner: Pit | Bridge;
}

interface Build {
  readonly loadTime: string;
  /** Its inputs have gained rows since, or the model has changed it. */
  readonly isBehind: boolean;
}

/** Dynamic tables are left out: Snowflake keeps those, by the very query that they would be compared with. */
export function snapshotTables(vault: Vault): Snapshots[] {
  return allTables(vault)
    .filter((table) => "tables" in table)
    .filter(({ targetLag }) => targetLag === undefined)
    .flatMap((owner) => owner.tables.map((table): Snapshots => ({ ...table, owner })));
}

export class SnapshotChecks {
  constructor(
    private readonly connection: Connection,
    private readonly scope: Scope,
  ) {}

  async of(table: Snapshots): Promise<Check> {
    const { owner } = table;
    const content = owner.kind.content(this.scope, owner);
    const build = await this.lastBuild(owner, content);
    if (!build) {
      const query = sql`SELECT ${this.key(content)} AS KEY FROM ${this.scope.table(table)}`;
      return { name: "snapshot", fault: "it has rows, but no build is recorded", isAllowed: !owner.load, query };
    }
    const dates = calendar(owner, [table], lastDay(owner, sql`${text(build.loadTime)}::TIMESTAMP_NTZ`));
    const fault = build.isBehind
      ? "it is behind the tables that it is built from, until its task runs again"
      : "a row is missing, doubled or not what its inputs give. Empty the table, and the next run builds it again";
    const query = this.differences(content, this.scope.table(table), content.rows(dates));
    return { name: "snapshot", fault, isAllowed: build.isBehind, query };
  }

  private async lastBuild(owner: Pit | Bridge, content: Content): Promise<Build | undefined> {
    const counts = content.inputs.map((input) => sql`SELECT COUNT(*) AS ROW_COUNT FROM ${this.scope.table(input)}`);
    const query = sql`
      SELECT b.LOAD_TIMESTAMP, b.DEFINITION, b.INPUT_ROWS < i.ROW_COUNT AS HAS_GAINED
      FROM ${objectId(inUtilities(this.scope.settings, SNAPSHOTS))} b
      CROSS JOIN (SELECT SUM(ROW_COUNT) AS ROW_COUNT FROM (${unionAll(counts)})) i
      WHERE b.TARGET = ${text(owner.table)} ORDER BY b.BUILD_NUMBER DESC LIMIT 1`;
    const [build] = records(await this.connection.execute(String(query)));
    if (!build) return undefined;
    const isRedefined = build.DEFINITION !== definitionOf(owner, content);
    return { loadTime: build.LOAD_TIMESTAMP ?? "", isBehind: isRedefined || build.HAS_GAINED === "true" };
  }

  /** Unlike EXCEPT, this counts: a row that is stored twice differs too. */
  private differences(content: Content, stored: Sql, expected: Sql): Sql {
    const columns = list(content.columns.map(({ name }) => id(name)));
    return sql`
      SELECT DISTINCT ${this.key(content)} AS KEY
      FROM (
        SELECT ${columns}, 1 AS DV_SURPLUS FROM ${stored}
        UNION ALL
        SELECT ${columns}, -1 FROM (
          ${expected}
        )
      )
      GROUP BY ${columns} HAVING SUM(DV_SURPLUS) <> 0`;
  }

  private key({ subject }: Content): Sql {
    const hashes = subject.map((name) => this.scope.hashing.hex(id(name)));
    return sql`${join(hashes, " || ', ' || ")} || ' on ' || TO_VARCHAR(${id(SNAPSHOT_DATE)}, 'YYYY-MM-DD')`;
  }
}
