import type { ComponentResourceOptions, Input, Output } from "@pulumi/pulumi";
import type { SourceModel } from "../compiler/model";
import type { MemberArgs } from "./args";
import type { DataVault } from "./data-vault";
import { VaultMember } from "./member";

export interface VaultSourceArgs extends MemberArgs, Omit<SourceModel, "table" | "description"> {
  /** The vault that this source feeds. */
  readonly vault: DataVault;
  /**
   * Each column with its Snowflake type. Columns can be added, and text and numbers widened, at any time.
   * @example { customer_no: "varchar(20)", extracted_at: "timestamp_ntz" }
   */
  readonly columns: SourceModel["columns"];
  /** The source's old name. It keeps its landing table and its unread rows. */
  readonly renamedFrom?: string;
  /** Somebody else's table, as `DATABASE.SCHEMA.TABLE`. Left out, a landing table is created. */
  readonly table?: Input<string>;
  /** `append` if rows are only ever added, `changes` if they are updated in place, `scan` to read the table whole. */
  readonly capture?: SourceModel["capture"];
  /** Each run first copies the new files of this stage into the landing table. */
  readonly stage?: SourceModel["stage"];
  /** Reads one row for each element of a JSON array. */
  readonly flatten?: SourceModel["flatten"];
  /** A `SELECT` over vault tables and views. It makes this a derived source, for a business vault. */
  readonly query?: string;
  /**
   * The timestamp or date column that says when a row was true. A stream requires it.
   * @default The load time
   */
  readonly appliedAt?: string;
  /** The column that says when the delivery was taken. It tells full extracts apart, and a later delivery wins. */
  readonly extractedAt?: string;
  /** A column. Among rows of one key and one instant, the greatest wins. */
  readonly orderBy?: string;
  /** A condition. Other rows are not read. */
  readonly where?: string;
  /** A condition that marks a row as a delete. */
  readonly deletedWhen?: string;
  /** Whether such a row also feeds the satellites with attributes. */
  readonly keepDeleted?: boolean;
  /** Columns computed by hard rules. One that is part of a key is fixed once rows are stored. */
  readonly derive?: SourceModel["derive"];
  /**
   * `full` if the rows of one `extractedAt`, or else of one applied time, are the whole source.
   * @default "delta"
   */
  readonly extract?: SourceModel["extract"];
  /** For each hub, the code that keeps this source's keys apart from others'. Fixed once rows are stored. */
  readonly collisionCodes?: SourceModel["collisionCodes"];
  /** A name under which `dv run --group` loads this source. */
  readonly group?: string;
}

/** Where rows come from. It is the parent of the landing table and of the staging view, which computes all hashes. */
export class VaultSource extends VaultMember {
  constructor(name: string, args: VaultSourceArgs, opts?: ComponentResourceOptions) {
    super("VaultSource", "sources", name, args, opts);
  }

  /** The landing table's full name. A source with a `table` or a `query` has none. */
  get landingTable(): Output<string> {
    return this.nameOf("landing table");
  }

  /** The staging view's full name. */
  get stagingView(): Output<string> {
    return this.nameOf("staging view");
  }
}
