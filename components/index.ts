export type { Finding } from "../compiler/deployment/findings";
export { ModelError, type Model, type Problem } from "../compiler/model";
export type { MemberArgs, SettingsArgs, TableArgs, VaultTable, WarehouseArgs } from "./args";
export { DataVault, type DataVaultArgs } from "./data-vault";
export { vaultFromConfig } from "./from-config";
export { KappaStream, type KappaStreamArgs } from "./kappa-stream";
export { LoadDag, type LoadDagArgs } from "./load-dag";
export {
  VaultDimension,
  VaultFact,
  type FactRoleArgs,
  type LookupArgs,
  type MartArgs,
  type VaultDimensionArgs,
  type VaultFactArgs,
} from "./marts";
export type { FullNames } from "./names";
export { VaultBridge, VaultPit, type SnapshotArgs, type VaultBridgeArgs, type VaultPitArgs } from "./snapshots";
export type { VaultComponent } from "./vault-component";
export { VaultHub, type SourceKeys, type VaultHubArgs } from "./vault-hub";
export { VaultLink, type VaultLinkArgs } from "./vault-link";
export { VaultReference, type VaultReferenceArgs } from "./vault-reference";
export { VaultSatellite, type VaultSatelliteArgs } from "./vault-satellite";
export { VaultSource, type VaultSourceArgs } from "./vault-source";
