import { readdirSync, statSync } from "node:fs";
import { basename, extname, join } from "node:path";
import type { SourceModel } from "../../compiler/model";
import { OperationError, UsageError } from "../errors";
import { guessTable, idleSettings, idleSettingWarnings, type PlainFile, unpack, type Workspace } from "../files";
import { FileError, type FileOptions, naming } from "../files/table";
import type { Reporter } from "../reporter";
import { type FoundTable, label, SAMPLE_SIZE } from "./tables";

const TABLE_FILE = /^[^.~].*\.([ctp]sv|tbl|jsonl?|ndjson|parquet|xls[xm]?)(\.gz)?$/i;
const UNNAMED_SHEET = /^(sheet|tabelle|feuil|hoja) ?\d*$/i;

/** Reads the tables of files, workbooks and folders. */
export class FileTables {
  constructor(
    private readonly reporter: Reporter,
    private readonly options: FileOptions,
    private readonly workspace: Workspace,
  ) {
    const forOne = [...(options.dates ?? []), ...(options.decimal ?? [])].find((setting) => setting.includes("="));
    if (forOne) throw new UsageError(`Write ${forOne} in the draft, under the source's file. Here, name no column.`);
  }

  async read(path: string): Promise<FoundTable[]> {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return naming(path, this.ofFile(path));
    const tables: FoundTable[] = [];
    for (const name of readdirSync(path).sort()) {
      if (!TABLE_FILE.test(name)) continue;
      const file = join(path, name);
      const found = this.ofFile(file);
      tables.push(...(await (/\.json$/i.test(name) ? this.ifReadable(file, found) : naming(file, found))));
    }
    if (tables.length === 0)
      throw new OperationError(`${path} holds no CSV, JSON, Parquet or Excel file with a table.`);
    return tables;
  }

  /** A folder's JSON may be settings, and a workbook's sheet may be notes. */
  private async ifReadable(title: string, tables: Promise<FoundTable[]>): Promise<FoundTable[]> {
    try {
      return await tables;
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      this.reporter.warn(`${title} is left out: ${error.message}`);
      return [];
    }
  }

  private async ofFile(file: string): Promise<FoundTable[]> {
    const { reporter, options } = this;
    reporter.activity(`Reading ${file}`);
    const plain = await unpack(file, options, this.workspace);
    for (const warning of idleSettingWarnings(plain.format, options)) reporter.warn(`${file}: ${warning}`);
    const stem = basename(file.replace(/\.gz$/i, ""), extname(file.replace(/\.gz$/i, "")));
    if (plain.format !== "xlsx") return this.table(stem, file, plain);
    if (options.sheet !== undefined)
      return this.table(UNNAMED_SHEET.test(options.sheet) ? stem : options.sheet, file, plain, options.sheet);

    const sheets = await (await import("../files/workbook")).listSheets(plain.path);
    const usable = sheets.filter(({ passedOver }) => !passedOver);
    if (usable.length === 0) throw new FileError("each of its sheets is empty or hidden.");
    for (const { name, passedOver } of sheets)
      if (passedOver) reporter.warn(`${file}, sheet "${name}" is left out: it is ${passedOver}.`);
    if (usable.length === 1) return this.table(stem, file, plain, sheets.length > 1 ? usable[0]?.name : undefined);
    const tables: FoundTable[] = [];
    for (const { name } of usable) {
      const table = this.table(UNNAMED_SHEET.test(name) ? `${stem} ${name}` : name, file, plain, name);
      tables.push(...(await this.ifReadable(`${file}, sheet "${name}"`, table)));
    }
    if (tables.length === 0) throw new FileError("none of its sheets can be read as a table.");
    return tables;
  }

  private async table(name: string, file: string, plain: PlainFile, sheet?: string): Promise<FoundTable[]> {
    const options = { ...this.options, sheet };
    const { columns, nulls, rows, warnings } = await guessTable(plain, options, this.workspace);
    for (const warning of warnings) this.reporter.warn(`${file}${sheet ? `, sheet "${sheet}"` : ""}: ${warning}`);
    const { header, skip, delimiter, encoding, dates, decimal } = options;
    const settings = Object.entries({
      nulls: nulls.length > 0 ? nulls.filter(Boolean) : undefined,
      header: header === false ? header : undefined,
      ...{ skip, sheet, delimiter, encoding, dates: dates?.at(-1), decimal: decimal?.at(-1) },
    }).filter(([key, value]) => value !== undefined && !idleSettings(plain.format, options).includes(key));
    const origin = {
      file,
      settings: settings.length > 0 ? (Object.fromEntries(settings) as SourceModel["file"]) : undefined,
    };
    const firstValues = (column: string): Promise<string[]> => rows.first(column, SAMPLE_SIZE);
    return [{ name: label(name), origin, columns, rows, firstValues, declaredReferences: [] }];
  }
}
