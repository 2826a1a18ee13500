// A vault as the sources of a dbt project: https://docs.getdbt.com/reference/source-properties
import { stringify } from "yaml";
import { sourcesOf } from "../../compiler/graph/dependencies";
import { Hashing } from "../../compiler/hashing";
import { lineageOf, type Dataset, type LineageColumn } from "../../compiler/lineage";
import { parseDuration } from "../../compiler/model/time";
import { tableName } from "../../compiler/names";
import type { Plan } from "../../compiler/plan";
import { limitText } from "../../compiler/quality/freshness";
import type { Settings } from "../../compiler/settings";
import { id } from "../../compiler/sql";
import type { Freshness, LoadedTable, ObjectName } from "../../compiler/vault";
import { formatDataType } from "../../syntax/data-types";
import { RESERVED } from "../../syntax/keywords";
import { UsageError } from "../errors";
import { keyTests, type KeyTest } from "./key-tests";

export interface DbtExportOptions {
  /** How long a table may go without a new row before `dbt source freshness` warns. Default: its source's `freshness`, or else 2 days. */
  readonly warnAfter?: string;
  /** The same, before it fails. Default: its source's `freshness`, or else never. */
  readonly errorAfter?: string;
}

export interface DbtSources {
  /** YAML, for the project's `models` folder. */
  readonly text: string;
  /** How many tables and views it has. */
  readonly tables: number;
}

export const HEADER = "# Written by dv export dbt. Change the vault's model and export again, rather than this file.\n";
const PERIODS = { day: 86_400_000, hour: 3_600_000, minute: 60_000 };

/** One source for the vault's schema, and one for its marts. */
export function dbtSources(plan: Plan, options: DbtExportOptions = {}): DbtSources {
  const { settings } = plan.vault;
  const given = { warn_after: age(options.warnAfter), error_after: age(options.errorAfter) };
  const datasets = lineageOf(plan).filter(({ owner, kind }) => "type" in owner && kind !== "function");
  const sources = [...new Set(datasets.map(({ object }) => object.schema))].map((schema) => ({
    name: unrendered(sourceName(settings, schema)),
    description: settings.description && unrendered(settings.description),
    database: inQuotes(settings.database),
    schema: inQuotes(schema),
    quoting: { database: true, schema: true, identifier: true },
    tables: datasets.filter(({ object }) => object.schema === schema).map((each) => table(each, settings, given)),
  }));
  const text = stringify({ version: 2, sources }, { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false });
  return { text: HEADER + text, tables: datasets.length };
}

interface Limits {
  readonly warn_after?: object;
  readonly error_after?: object;
}

/** Of a table with several sources, the shortest limit counts: once it has passed, that source is late for sure. */
function freshnessOf(table: LoadedTable, given: Limits): Limits {
  const limits = sourcesOf(table).flatMap(({ freshness }) => freshness ?? []);
  const shortest = (level: keyof Freshness): string | undefined => {
    const all = limits.flatMap((each) => each[level] ?? []);
    return all.length > 0 ? limitText(Math.min(...all)) : undefined;
  };
  return {
    warn_after: given.warn_after ?? age(limits.length > 0 ? shortest("warn") : "2 days"),
    error_after: given.error_after ?? age(shortest("fail")),
  };
}

function age(written: string | undefined): object | undefined {
  if (written === undefined) return undefined;
  const length = parseDuration(written) ?? 0;
  const [period, size] = Object.entries(PERIODS).find(([, each]) => length > 0 && length % each === 0) ?? [];
  if (!size) throw new UsageError(`"${written}" is not a whole number of minutes, hours or days, such as "6 hours".`);
  return { count: length / size, period };
}

function table(dataset: Dataset, settings: Settings, given: Limits): object {
  const { name, owner, columns } = dataset;
  const tests = keyTests(dataset, settings);
  const loaded = "audit" in owner && owner.table === name ? owner : undefined;
  return {
    name: unrendered(dbtName(name)),
    identifier: inQuotes(name),
    description: owner.description && unrendered(owner.description),
    config: loaded && {
      loaded_at_field: unrendered(String(id(loaded.audit.loaded))),
      freshness: freshnessOf(loaded, given),
    },
    columns: columns.map((each) =>
      column(
        each,
        tests.find((test) => test.column === each.name),
        settings,
      ),
    ),
  };
}

function column({ name, type, description }: LineageColumn, test: KeyTest | undefined, settings: Settings): object {
  return {
    name: isPlain(name) ? name.toLowerCase() : inQuotes(name),
    quote: isPlain(name) ? undefined : true,
    data_type: type && formatDataType(type),
    description: description && unrendered(description),
    data_tests: test && ["not_null", ...(test.isUnique ? ["unique"] : []), ...relationships(test, settings)],
  };
}

function relationships({ column, refersTo }: KeyTest, settings: Settings): object[] {
  if (!refersTo) return [];
  const where = refersTo.hasGhosts ? unrendered(String(new Hashing(settings).isReal(id(column)))) : undefined;
  const target = {
    to: sourceCall(settings, tableName(settings, refersTo.table)),
    field: unrendered(String(id(refersTo.column))),
  };
  const config = where || refersTo.mayDangle ? { where, severity: refersTo.mayDangle ? "warn" : undefined } : undefined;
  return [{ relationships: { arguments: target, config } }];
}

function sourceName({ name, schemas }: Settings, schema: string): string {
  return dbtName(name) + (schema === schemas.vault ? "" : "_marts");
}

function sourceCall(settings: Settings, { schema, name }: ObjectName): string {
  const literal = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
  return `source(${literal(sourceName(settings, schema))}, ${literal(dbtName(name))})`;
}

const isPlain = (name: string): boolean => /^[A-Z_][A-Z0-9_]*$/.test(name) && !RESERVED.has(name);

/** In lower case, as projects write names, unless the model has chosen its case. */
const dbtName = (name: string): string => (name === name.toUpperCase() ? name.toLowerCase() : name);

/** dbt puts quotes around a name, and leaves those inside it as they are. */
const inQuotes = (name: string): string => unrendered(name.replaceAll('"', '""'));

/** dbt runs every text as a Jinja template. */
const unrendered = (text: string): string => text.replace(/\{(?=[{%#])/g, "{{ '{' }}");
