import type { DataType } from "../../syntax/data-types";
import { keyOf, type Catalog, type CatalogObject, type ObjectKind } from "../account/catalog";
import { DYNAMIC_TABLE, TABLE, VIEW } from "../account/objects";
import type { Attachment, DynamicTable, Table, View } from "../account/objects";

/** One that an earlier release stored has no definition, and cannot be applied. */
export interface Policy extends CatalogObject {
  readonly parameters?: readonly { readonly name: string; readonly type: DataType }[];
  /** None for a projection or aggregation policy. */
  readonly returns?: DataType;
  readonly body?: string;
}

export type PolicyKind = ObjectKind<Policy>;

export const MASKING_POLICY: PolicyKind = { name: "MASKING POLICY", depth: 3 };
export const PROJECTION_POLICY: PolicyKind = { name: "PROJECTION POLICY", depth: 3 };
export const ROW_ACCESS_POLICY: PolicyKind = { name: "ROW ACCESS POLICY", depth: 3 };
export const AGGREGATION_POLICY: PolicyKind = { name: "AGGREGATION POLICY", depth: 3 };
export const POLICY_KINDS = [MASKING_POLICY, PROJECTION_POLICY, ROW_ACCESS_POLICY, AGGREGATION_POLICY];

export type Bearer = Table | View | DynamicTable;
export const BEARER_KINDS: readonly ObjectKind<Bearer>[] = [TABLE, VIEW, DYNAMIC_TABLE];

export function policyOf(catalog: Catalog, { kind: name, id, path }: Attachment): Policy | undefined {
  const kind: PolicyKind = { name, depth: 3 };
  return id === undefined ? catalog.get(kind, path) : catalog.withId(kind, id);
}

/** Each under the name that its policy has now. */
export function attachmentsOf(catalog: Catalog, { attachments = [] }: Pick<Bearer, "attachments">): Attachment[] {
  return attachments.map((each) => ({ ...each, path: policyOf(catalog, each)?.path ?? each.path }));
}

export function bearersOf(catalog: Catalog, { kind, path }: CatalogObject): Bearer[] {
  const isIt = (each: Attachment): boolean => each.kind === kind && keyOf(each.path) === keyOf(path);
  return BEARER_KINDS.flatMap((each) => catalog.list(each)).filter((each) => attachmentsOf(catalog, each).some(isIt));
}
