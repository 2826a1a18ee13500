import { z } from "zod";
import { quoteText } from "../../../syntax/quoting";
import { canonical, identifier, schemaObject, stringBoolean, threePartName } from "../names";
import { asText, asWord, type PropertyFormats } from "../properties";

const amount = z.number().int().nonnegative().optional();
const text = z.string().optional();

/** Inputs that are read back with `SHOW PARAMETERS`. */
export const PARAMETERS = {
  suspendTaskAfterNumFailures: amount,
  taskAutoRetryAttempts: amount,
  userTaskTimeoutMs: amount,
  userTaskMinimumTriggerIntervalInSeconds: amount,
  statementTimeoutInSeconds: amount,
  lockTimeout: amount,
  userTaskManagedInitialWarehouseSize: text,
  timezone: text,
  queryTag: text,
  autocommit: z.boolean().optional(),
  errorOnNondeterministicMerge: z.boolean().optional(),
  quotedIdentifiersIgnoreCase: z.boolean().optional(),
};

const schedule = z
  .strictObject({ minutes: z.number().int().positive().optional(), usingCron: text })
  .refine((given) => Object.keys(given).length === 1, "exactly one of minutes and usingCron must be given");

const atMostOne = (...values: unknown[]): boolean => values.filter(Boolean).length <= 1;

export const taskInputs = z
  .strictObject({
    ...schemaObject,
    ...PARAMETERS,
    sqlStatement: z.string().min(1),
    started: z.boolean(),
    afters: z.array(threePartName).optional(),
    finalize: threePartName.optional(),
    schedule: schedule.optional(),
    warehouse: identifier.optional(),
    allowOverlappingExecution: stringBoolean.optional(),
    errorIntegration: identifier.optional(),
    config: z
      .string()
      .refine((json) => !json.includes("$$"), "cannot contain $$")
      .optional(),
    when: text,
    comment: text,
  })
  .refine(
    (task) => atMostOne(task.schedule, task.afters?.length, task.finalize),
    "schedule, afters and finalize conflict with each other",
  )
  .refine(
    (task) => atMostOne(task.warehouse, task.userTaskManagedInitialWarehouseSize),
    "warehouse conflicts with userTaskManagedInitialWarehouseSize",
  );

export type TaskInputs = z.infer<typeof taskInputs>;
type Schedule = z.infer<typeof schedule>;

const asParameter = (value: string | number | boolean): string =>
  typeof value === "string" ? asText(value) : asWord(value);

export const TASK_PROPERTIES: PropertyFormats = {
  warehouse: canonical,
  schedule: ({ minutes, usingCron }: Schedule) =>
    quoteText(usingCron ? `USING CRON ${usingCron}` : `${minutes} MINUTE`),
  config: (json: string) => `$$${json}$$`,
  allowOverlappingExecution: asWord,
  ...Object.fromEntries(Object.keys(PARAMETERS).map((key) => [key, asParameter])),
  errorIntegration: canonical,
  comment: asText,
};

export function parseSchedule(shown: string): Schedule {
  const [, usingCron] = /^USING CRON (.*)$/is.exec(shown) ?? [];
  if (usingCron) return { usingCron };
  const minutesPerUnit = /H(OURS?)?$/i.test(shown) ? 60 : /\d\s*S(ECONDS?)?$/i.test(shown) ? 1 / 60 : 1;
  return { minutes: parseInt(shown, 10) * minutesPerUnit };
}

/** The parameters among the inputs, each with the type that its input has. */
export function parseParameter(schema: z.ZodType, shown: string | undefined): unknown {
  if (shown === undefined) return undefined;
  return [shown, Number(shown), shown.toLowerCase() === "true"].find((value) => schema.safeParse(value).success);
}
