// The provider unsets whatever it reads and was not given. These are the inputs on which it is told to look away.
// One with a default such as "default" cannot be among them: Pulumi would hand that back, and the provider refuses it.
// `objects.ts` gives those the value that they have in the account.
import type { Deployment } from "../compiler/deployment";
import { objectKey, type ObjectKey } from "../compiler/deployment/manifest";
import type { Objects } from "../compiler/deployment/objects";
import { isMisread } from "../compiler/deployment/provider-names";
import { modelledSettings, replacementsOf } from "../compiler/deployment/replacements";

const words = (text: string): string[] => text.trim().split(/\s+/);

/** The provider plans to read these again when anything differs, and that alone would be an update. */
const READINGS = ["showOutputs", "parameters"];

const VIEW = words(`
  aggregationPolicy columns comment dataMetricFunctions dataMetricSchedule rowAccessPolicy`);

const WAREHOUSE = words(`
  autoSuspend generation maxClusterCount maxConcurrencyLevel minClusterCount
  resourceConstraint resourceMonitor scalingPolicy statementQueuedTimeoutInSeconds
  statementTimeoutInSeconds warehouseType`);

const TASK_DEFINITION = words(`
  afters comment config finalize schedule sqlStatement started
  userTaskManagedInitialWarehouseSize warehouse when`);

const SERVERLESS_TASK = words("serverlessTaskMaxStatementSize serverlessTaskMinStatementSize targetCompletionInterval");

const TASK_SETTINGS = words(`
  abortDetachedQuery autocommit binaryInputFormat binaryOutputFormat clientMemoryLimit
  clientMetadataRequestUseConnectionCtx clientPrefetchThreads clientResultChunkSize clientResultColumnCaseInsensitive
  clientSessionKeepAlive clientSessionKeepAliveHeartbeatFrequency clientTimestampTypeMapping dateInputFormat
  dateOutputFormat enableUnloadPhysicalTypeOptimization errorIntegration errorOnNondeterministicMerge
  errorOnNondeterministicUpdate geographyOutputFormat geometryOutputFormat jdbcTreatTimestampNtzAsUtc
  jdbcUseSessionTimezone jsonIndent lockTimeout logEventLevel logLevel multiStatementCount noorderSequenceAsDefault
  odbcTreatDecimalAsInt queryTag quotedIdentifiersIgnoreCase rowsPerResultset s3StageVpceDnsName searchPath
  statementQueuedTimeoutInSeconds statementTimeoutInSeconds strictJsonOutput suspendTaskAfterNumFailures
  taskAutoRetryAttempts timeInputFormat timeOutputFormat timestampDayIsAlways24h timestampInputFormat
  timestampLtzOutputFormat timestampNtzOutputFormat timestampOutputFormat timestampTypeMapping timestampTzOutputFormat
  timezone traceLevel transactionAbortOnError transactionDefaultIsolationLevel twoDigitCenturyStart
  unsupportedDdlAction useCachedResult userTaskMinimumTriggerIntervalInSeconds userTaskTimeoutMs weekOfYearPolicy
  weekStart`);

const settingName = (input: string): string => input.replace(/[A-Z]/g, "_$&").toUpperCase();

/** Each resource's `ignoreChanges`. */
export class IgnoredInputs {
  private readonly modelled: (object: ObjectKey) => ReadonlySet<string>;
  private readonly replaced: ReadonlySet<string>;

  constructor(private readonly deployment: Deployment) {
    this.modelled = modelledSettings(deployment);
    this.replaced = new Set(replacementsOf(deployment).map(({ from }) => objectKey(from)));
  }

  warehouse({ record }: Objects["warehouses"][number]): string[] {
    return [...this.unmodelled(record, WAREHOUSE), ...READINGS];
  }

  /** The deployment compares queries itself, so the provider need not where it would misread them. */
  view({ record, plan }: Objects["views"][number]): string[] {
    if (!this.stays(record)) return [];
    return [...this.unmodelled(record, VIEW), "showOutputs", ...(isMisread(plan.name) ? ["statement"] : [])];
  }

  dynamicTable({ record, plan }: Objects["dynamicTables"][number]): string[] {
    if (!this.stays(record)) return [];
    return [...this.unmodelled(record, ["comment"]), ...(isMisread(plan.name, plan.warehouse) ? ["query"] : [])];
  }

  /** While the gate stays open no task may be updated, whatever the provider sees. */
  task({ record, plan }: Objects["tasks"][number]): string[] {
    if (!this.deployment.pending) return [...TASK_DEFINITION, ...SERVERLESS_TASK, ...TASK_SETTINGS, ...READINGS];
    return [
      ...(plan.role === "root" ? ["started"] : []),
      ...(plan.compute.kind === "serverless" ? SERVERLESS_TASK : []),
      ...this.unmodelled(record, TASK_SETTINGS),
      ...READINGS,
    ];
  }

  /** Whether change tracking was turned on by somebody else, as by making a stream on the view. */
  isTrackedByOthers({ record }: Objects["views"][number]): boolean {
    const found = this.deployment.live.objects.get(objectKey(record));
    return found?.tracked === true && !this.modelled(record).has("CHANGE_TRACKING");
  }

  private stays(record: ObjectKey): boolean {
    const key = objectKey(record);
    return this.deployment.live.objects.has(key) && !this.replaced.has(key);
  }

  private unmodelled(record: ObjectKey, inputs: readonly string[]): string[] {
    const modelled = this.modelled(record);
    return inputs.filter((input) => !modelled.has(settingName(input)));
  }
}
