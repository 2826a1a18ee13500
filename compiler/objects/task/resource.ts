import { quoteName } from "../../../syntax/quoting";
import type { ProviderResource, ResourceContext } from "../object-type";
import { words } from "../settings";
import { scheduleOf, type Task } from "./definition";

/** The provider plans to read these again when anything differs, and that alone would be an update. */
const READINGS = ["showOutputs", "parameters"];

const DEFINITION = `
  afters comment config finalize schedule sqlStatement started
  userTaskManagedInitialWarehouseSize warehouse when`;

const SERVERLESS = "serverlessTaskMaxStatementSize serverlessTaskMinStatementSize targetCompletionInterval";

const SETTINGS = `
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
  weekStart`;

export function taskResource({ plan, statement, comment }: Task, context: ResourceContext): ProviderResource {
  const { compute, after, finalize, role } = plan;
  const schedule = scheduleOf(plan);
  const sibling = (name: string): string => quoteName(plan.name.database, plan.name.schema, name);
  const unowned = words(`${role === "root" ? "started" : ""} ${compute.kind === "serverless" ? SERVERLESS : ""}`);
  // While the gate stays open no task may be updated, whatever the provider sees.
  const ignored = context.pending
    ? [...unowned, ...context.unmodelled(SETTINGS)]
    : [DEFINITION, SERVERLESS, SETTINGS].flatMap(words);
  return {
    type: "Task",
    inputs: {
      ...plan.name,
      sqlStatement: statement,
      // Only the gates start and stop a root: the provider would let half a graph run.
      started: role !== "root" && !plan.paused,
      allowOverlappingExecution: role === "root" ? "false" : undefined,
      afters: after.length > 0 ? after.map(sibling) : undefined,
      finalize: finalize && sibling(finalize),
      schedule: schedule && ("cron" in schedule ? { usingCron: schedule.cron } : { minutes: schedule.minutes }),
      when: plan.when,
      config: plan.config,
      ...(compute.kind === "serverless"
        ? { userTaskManagedInitialWarehouseSize: compute.size }
        : { warehouse: compute.name }),
      userTaskTimeoutMs: plan.timeoutMs,
      queryTag: plan.name.name,
      suspendTaskAfterNumFailures: plan.suspendAfterFailures,
      errorIntegration: plan.errorIntegration,
      comment,
    },
    mayHoldOutputs: words("database sqlStatement afters finalize when warehouse errorIntegration comment"),
    options: { ignoreChanges: [...ignored, ...READINGS], replaceOnChanges: ["comment"], deleteBeforeReplace: true },
  };
}
