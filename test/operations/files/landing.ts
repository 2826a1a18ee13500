import { type FileOptions, landFile } from "../../../operations/files";
import type { Cell } from "../../../syntax/connection";
import { formatDataType, parseDataType } from "../../../syntax/data-types";
import { quoteName } from "../../../syntax/quoting";
import { sharedAccount } from "../../support/account";
import { scratchFolders } from "../../support/dv";

/** Types by column name. */
export type Layout = Readonly<Record<string, string>>;

/** An account and a folder for one test file. */
export class Sandbox {
  warnings: string[] = [];
  private readonly files = scratchFolders()();
  readonly folder = this.files.directory;
  readonly connection = sharedAccount().sql.connection;

  write(content: string | Buffer, name = "file.csv"): string {
    return this.files.write(name, content);
  }

  async rows(): Promise<readonly (readonly Cell[])[]> {
    return (await this.connection.execute("SELECT * FROM t")).rows;
  }

  /** Lands a file in the table `t`, in place of its rows. */
  async replace(layout: Layout, file: string, options: FileOptions = {}): Promise<number> {
    const columns = Object.entries(layout).map(([name, type]) => ({ name, type: parseDataType(type) }));
    this.warnings = [];
    const warn = (message: string): void => void this.warnings.push(message);
    return landFile(this.connection, { file, table: "t", columns, options, replace: true, isLocal: true, warn });
  }

  /** Lands a file in a new table `t`, and gives its rows. */
  async landFile(layout: Layout, file: string, options: FileOptions = {}): Promise<readonly (readonly Cell[])[]> {
    const columns = Object.entries(layout).map(
      ([name, type]) => `${quoteName(name)} ${formatDataType(parseDataType(type))}`,
    );
    await this.connection.execute(`CREATE OR REPLACE TABLE t (${columns.join(", ")})`);
    await this.replace(layout, file, options);
    return this.rows();
  }

  land(layout: Layout, content: string | Buffer, options: FileOptions = {}): Promise<readonly (readonly Cell[])[]> {
    return this.landFile(layout, this.write(content), options);
  }
}
