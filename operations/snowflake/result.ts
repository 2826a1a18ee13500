// The driver's rows, as text that loses no digit.
import type * as Sdk from "snowflake-sdk";
import type { Cell, Result } from "../../syntax/connection";
import { fromWireColumn, fromWireValue } from "../../syntax/wire";
import type { DriverError } from "./failures";

/** A row before the driver turns its values into doubles and millisecond dates. */
interface RawRow {
  readonly values: readonly (string | null)[];
  getColumnValue(index: number): { getTimezone(): string };
}

interface RawRows {
  fetchRows(handlers: { each(row: RawRow): void; end(error?: DriverError): void }): void;
}

export function readResult(statement: Sdk.RowStatement): Promise<Result> {
  const columns = (statement.getColumns() ?? []).map((column) => ({
    name: column.getName(),
    type: fromWireColumn({ type: column.getType(), precision: column.getPrecision(), scale: column.getScale() }),
  }));
  const rows: Cell[][] = [];
  let timeZone: string | undefined;
  const each = (row: RawRow): void => {
    const cells = columns.map(({ type }, index) => {
      const raw = row.values[index] ?? null;
      if (raw !== null && type.kind === "TIMESTAMP_LTZ") timeZone ??= row.getColumnValue(index).getTimezone();
      return fromWireValue(raw === null ? null : String(raw), type, timeZone ?? "UTC");
    });
    rows.push(cells);
  };
  return new Promise((resolve, reject) => {
    const end = (error?: DriverError): void => (error ? reject(error) : resolve({ columns, rows }));
    // The result of PUT is made by the driver, and can only be streamed.
    if ("fetchRows" in statement) (statement as unknown as RawRows).fetchRows({ each, end });
    else {
      const stream = (statement as Sdk.RowStatement).streamRows();
      stream.on("data", (row: Record<string, unknown>) =>
        rows.push(columns.map(({ name }) => row[name]?.toString() ?? null)),
      );
      stream.on("error", end).on("end", () => end());
    }
  });
}
