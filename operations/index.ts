// What a program can do to a deployed vault. DuckDB and Snowflake's driver are loaded when first needed.
export { SqlError } from "../syntax/connection";
export { adopt, type Adoption, type AdoptOptions } from "./adopt";
export type { TableReport as AdoptedTable } from "./adopt/compare";
export { type CopiedHistory, copyHistory, type HistoryCopyOptions } from "./adopt/history";
export type { Finding as AuditFinding } from "./audit/check";
export { type AuditOptions, type AuditReport, auditVault } from "./audit/vault";
export { type Clone, type CloneOptions, cloneVault } from "./clone";
export {
  type CostEstimate,
  type CostOptions,
  estimateCost,
  type LiveCost,
  type LiveCostOptions,
  readCost,
} from "./cost";
export type { WarehouseCost } from "./cost/estimate";
export type { TaskUsage } from "./cost/usage";
export { type CompareOptions, compareVault, type Comparison, type TableComparison } from "./compare";
export { type DeployedDiffOptions, diffDeployed, diffModels, type DiffOptions } from "./diff";
export type { DiffChange } from "./diff/change";
export type { ModelDiff } from "./diff/compare";
export { formatDiffAsMarkdown } from "./diff/format";
export type { Touched } from "./diff/touched";
export { OperationError } from "./errors";
export { type HistoryOptions, type HistoryVersion, readHistory } from "./history";
export { type DbtImport, type DbtImportOptions, importDbt } from "./import";
export { type Landed, type LandOptions, landSource } from "./land";
export { erasePeople, type EraseOptions, type Erasure } from "./privacy/erase";
export { type PersonalColumnReport, reportPersonalData } from "./privacy/report";
export { type MigrateOptions, migrateVault } from "./rebuild/migrate";
export type { Rebuilt, RebuiltTable } from "./rebuild/rebuild";
export { type Undone, type UndoOptions, undoRuns } from "./rebuild/undo";
export type { Reporter } from "./reporter";
export { type RunOptions, type RunResult, runVault } from "./runs";
export type { TaskReport } from "./runs/report";
export { readStatus, type VaultStatus } from "./runs/status";
export { type ScenarioOptions, type ScenarioReport, testScenarios } from "./scenarios";
export type { CaseResult } from "./scenarios/run-case";
export type { TargetConnection } from "./session";
export { type OpenStack, openStack, type OpenStackOptions } from "./stack/open";
