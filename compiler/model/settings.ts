import { isDbtRecipe } from "../hashing/recipe";
import type { Alert, Compute, HashSettings, Settings, Workload } from "../settings";
import { checkLength, readName } from "./identifiers";
import type { Path, Problems } from "./problems";
import { ADJUSTABLE_RULES, RULES, isAdjustable } from "./rules";
import type { VaultDraft } from "./shape";
import { DAY, readDuration, readMaxFuture, readSchedule } from "./time";

const DAILY = { cron: "0 2 * * * UTC" };

export function resolveSettings(given: VaultDraft, problems: Problems, hasMarts: boolean): Settings {
  const named = (written: string, ...path: string[]): string => readName(written, ["vault", ...path], problems);
  const schema = (key: keyof Settings["schemas"]): string => readSchema(given, key, problems);
  const { mode = "standard", schedule, timeout, errorIntegration, roles } = given;
  const name = named(given.name ?? "vault", "name");
  const database = named(given.database ?? "database", "database");
  const defaultSchedule = mode === "standard" ? DAILY : undefined;
  checkRules(given, problems);
  return {
    name,
    database,
    description: given.description,
    schemas: {
      landing: schema("landing"),
      staging: schema("staging"),
      vault: schema("vault"),
      utilities: schema("utilities"),
      ...(hasMarts && { marts: schema("marts") }),
    },
    mode,
    schedule: schedule === undefined ? defaultSchedule : readSchedule(schedule, ["vault", "schedule"], problems),
    paused: given.paused ?? false,
    tenant: given.tenant ?? "default",
    ticket: given.ticket ?? undefined,
    user: given.user ?? undefined,
    hash: resolveHash(given, problems),
    maxFuture: readMaxFuture(given.maxFuture, ["vault"], problems),
    keepLogs:
      given.keepLogs === undefined
        ? undefined
        : readDuration(given.keepLogs, "1 day", "100000 days", ["vault", "keepLogs"], problems) / 1000,
    ghosts: given.ghosts ?? true,
    sentinels: given.sentinels ?? true,
    ddl: given.ddl ?? "apply",
    readOnly: given.readOnly ?? false,
    warehouses: resolveWarehouses(given, `${database}_${name}`, problems),
    timeoutMs:
      timeout === undefined ? DAY : readDuration(timeout, "1 second", "7 days", ["vault", "timeout"], problems),
    suspendAfterFailures: given.suspendAfterFailures ?? (mode === "kappa" ? 10 : 0),
    errorIntegration: errorIntegration && named(errorIntegration, "errorIntegration"),
    alerts: resolveAlerts(given, problems),
    roles: {
      reader: roles?.reader && named(roles.reader, "roles", "reader"),
      loader: roles?.loader && named(roles.loader, "roles", "loader"),
      readers: Object.entries(roles?.readers ?? {}).map(([role, { tables, warehouse }]) => ({
        name: named(role, "roles", "readers", role),
        tables,
        warehouse: warehouse && named(warehouse, "roles", "readers", role, "warehouse"),
      })),
    },
    privacy: {
      clear: given.privacy?.clear?.map((role) => named(role, "privacy", "clear")) ?? [],
      masking: given.privacy?.masking ?? "policies",
    },
    rules: given.rules ?? {},
  };
}

function readSchema({ schemas }: VaultDraft, key: keyof Settings["schemas"], problems: Problems): string {
  const path = ["vault", "schemas", key];
  const name = readName(schemas?.[key] ?? key, path, problems);
  if (name === "INFORMATION_SCHEMA") {
    problems.add("name-collision", path, `Snowflake keeps ${name} for itself.`, "Choose another name.");
  }
  return name;
}

function resolveHash({ hash = {} }: VaultDraft, problems: Problems): HashSettings {
  const { recipe = "safe", format = "binary", tenant = false } = hash;
  const isDbtPackage = isDbtRecipe({ recipe });
  if (hash.version !== undefined && recipe !== "datavault4dbt") {
    problems.add(
      "misplaced-key",
      ["vault", "hash", "version"],
      "Only datavault4dbt has versions.",
      "Remove `version`.",
    );
  }
  if (tenant && isDbtPackage) {
    const fix = "Remove it, or make the tenant a part of each hub's keys.";
    problems.add("misplaced-key", ["vault", "hash", "tenant"], `The recipe ${recipe} hashes no tenant.`, fix);
  }
  const { separator, nullText, upperCase, trimHashdiffs } = hash;
  if (trimHashdiffs !== undefined && recipe !== "datavault4dbt") {
    const cause = "`trimHashdiffs` is only for the recipe datavault4dbt.";
    problems.add("misplaced-key", ["vault", "hash", "trimHashdiffs"], cause, "Remove it.");
  }
  for (const [key, value] of Object.entries({ separator, nullText, upperCase })) {
    if (value === undefined || isDbtPackage) continue;
    const cause = `\`${key}\` is only for the recipes automatedv and datavault4dbt.`;
    problems.add("misplaced-key", ["vault", "hash", key], cause, "Remove it.");
  }
  const algorithm = hash.algorithm ?? (isDbtPackage ? "md5" : "sha1");
  return {
    algorithm,
    recipe,
    version: hash.version === 1 ? 1 : 2,
    format,
    tenant,
    separator,
    nullText,
    upperCase,
    trimHashdiffs,
  };
}

export const SIZES = "XSMALL SMALL MEDIUM LARGE XLARGE XXLARGE XXXLARGE X4LARGE X5LARGE X6LARGE".split(" ");
const SIZE_LABELS = "x-small small medium large x-large 2x-large 3x-large 4x-large 5x-large 6x-large".split(" ");
const SIZE_SYNONYMS: Readonly<Record<string, string>> = { X2LARGE: "XXLARGE", X3LARGE: "XXXLARGE" };
const LARGEST_SERVERLESS = SIZES.indexOf("XXLARGE");

function readSize(written: string, path: Path, problems: Problems): string {
  const spelling = written
    .toUpperCase()
    .replace(/[-_ ]/g, "")
    .replace(/^(\d)X/, "X$1");
  const size = SIZE_SYNONYMS[spelling] ?? spelling;
  if (!SIZES.includes(size)) {
    const fix = problems.suggest(written, SIZE_LABELS, `Use one of ${SIZE_LABELS.join(", ")}.`);
    problems.add("invalid-value", path, `"${written}" is not a warehouse size.`, fix);
  }
  return size;
}

function resolveWarehouses(given: VaultDraft, prefix: string, problems: Problems): Record<Workload, Compute> {
  const { warehouses = {}, concurrency } = given;

  function compute(purpose: "hubs" | "satellites" | "snapshots", defaultSize: string): Compute {
    const key = warehouses[purpose] || !warehouses.all ? purpose : "all";
    const path = ["vault", "warehouses", key];
    const { name, serverless, size: written } = warehouses[key] ?? {};
    const size = written === undefined ? undefined : readSize(written, [...path, "size"], problems);
    if (name !== undefined && (serverless || size)) {
      const cause = "An existing warehouse is used as it is, so it takes neither `size` nor `serverless`.";
      problems.add("misplaced-key", path, cause, "Keep only `name`, or remove it.");
    }
    if (concurrency !== undefined && (name !== undefined || serverless)) {
      const cause = `The limit is a setting of the warehouses that the vault creates, and ${path.join(".")} is not one.`;
      const fix = "Remove it, and set MAX_CONCURRENCY_LEVEL on your own warehouse.";
      problems.add("misplaced-key", ["vault", "concurrency"], cause, fix);
    }
    if (name !== undefined) return { kind: "existing", name: readName(name, [...path, "name"], problems) };
    if (serverless) {
      if (SIZES.indexOf(size ?? "") > LARGEST_SERVERLESS) {
        problems.add(
          "invalid-value",
          [...path, "size"],
          "A serverless task is at most 2x-large.",
          "Choose a smaller size.",
        );
      }
      return { kind: "serverless", size: size ?? defaultSize };
    }
    const created = `${prefix}_${key.toUpperCase()}_WH`;
    checkLength(created, ["vault", "name"], problems);
    return { kind: "managed", name: created, size: size ?? (key === "all" ? "SMALL" : defaultSize), concurrency };
  }

  return {
    keys: compute("hubs", "XSMALL"),
    satellites: compute("satellites", "SMALL"),
    snapshots: compute("snapshots", "MEDIUM"),
  };
}

function resolveAlerts({ alerts: { email, webhook } = {} }: VaultDraft, problems: Problems): Alert[] {
  const integration = (kind: string, written: string): string =>
    readName(written, ["vault", "alerts", kind, "integration"], problems);
  const alerts: Alert[] = [];
  email?.to.forEach((address, index) => {
    if (/^[^\s@,]+@[^\s@,]+$/.test(address)) return;
    const path = ["vault", "alerts", "email", "to", index];
    problems.add("invalid-value", path, `"${address}" is not an e-mail address.`, "List one address in each entry.");
  });
  if (email) alerts.push({ kind: "email", integration: integration("email", email.integration), to: email.to });
  if (webhook) alerts.push({ kind: "webhook", integration: integration("webhook", webhook.integration) });
  return alerts;
}

function checkRules({ rules = {} }: VaultDraft, problems: Problems): void {
  const adjustable = Object.keys(ADJUSTABLE_RULES);
  for (const [rule, level] of Object.entries(rules)) {
    const path = ["vault", "rules", rule];
    if (isAdjustable(rule)) continue;
    if (!RULES.some((known) => known === rule)) {
      const fix = problems.suggest(rule, adjustable, `Use one of ${adjustable.join(", ")}.`);
      problems.add("unknown-name", path, `No rule is named "${rule}".`, fix);
    } else if (level !== "error") {
      const cause = `The rule ${rule} cannot be lowered: a model that breaks it leaves nothing sound to deploy.`;
      problems.add("invalid-value", path, cause, "Remove this entry, and mend what the rule reports.");
    }
  }
}
