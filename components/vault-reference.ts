import type { ComponentResourceOptions } from "@pulumi/pulumi";
import type { ReferenceModel } from "../compiler/model";
import type { TableArgs } from "./args";
import { VersionedMember } from "./member";
import type { VaultSource } from "./vault-source";

export interface VaultReferenceArgs extends TableArgs, Omit<ReferenceModel, keyof TableArgs | "source"> {
  /** The one source that feeds the code list. */
  readonly source: VaultSource | string;
  /** The code: a list of source columns, or each key column with its source column. Fixed once rows are stored. */
  readonly keys: ReferenceModel["keys"];
  /** The columns to store: a list, or each attribute with its source column. */
  readonly attributes?: ReferenceModel["attributes"];
  /**
   * `true` keeps a row for each change, `false` one row for each code. Fixed once rows are stored.
   * @default false
   */
  readonly history?: boolean;
}

/** A code list, keyed by its code without a hash. It is the parent of `REF_<NAME>` and of its views. */
export class VaultReference extends VersionedMember {
  constructor(name: string, args: VaultReferenceArgs, opts?: ComponentResourceOptions) {
    super("VaultReference", "references", name, args, opts);
  }
}
