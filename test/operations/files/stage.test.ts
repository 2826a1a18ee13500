// https://docs.snowflake.com/en/sql-reference/sql/put and https://docs.snowflake.com/en/sql-reference/sql/copy-into-table
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { records } from "../../../syntax/connection";
import { Sandbox } from "./landing";

const sandbox = new Sandbox();
const run = async (statement: string) => records(await sandbox.connection.execute(statement));
const OPTIONS = "FILE_FORMAT = (TYPE = PARQUET) FORCE = TRUE";

test("a staged file is copied by its exact field names, and streams see its rows", async () => {
  const path = join(sandbox.folder, "a.parquet");
  const instance = await DuckDBInstance.create();
  await (await instance.connect()).run(`COPY (SELECT 7 AS n) TO '${path}'`);
  instance.closeSync();
  await run("CREATE TABLE t (a INT, b INT, c VARIANT)");
  await run("CREATE STREAM s ON TABLE t");
  const put = `PUT 'file://${path}' @~/in AUTO_COMPRESS = FALSE`;
  expect([await run(put), await run(put)]).toMatchObject([[{ status: "UPLOADED" }], [{ status: "SKIPPED" }]]);
  expect(await run(`COPY INTO t FROM (SELECT $1:n::INT, $1:N::INT, $1:n FROM @~/in/) ${OPTIONS}`)).toMatchObject([
    { file: "in/a.parquet", rows_loaded: "1" },
  ]);
  expect(await run("SELECT a, b, c FROM s")).toEqual([{ A: "7", B: null, C: "7" }]);
  expect(await run("REMOVE @~/in")).toEqual([{ name: "in/a.parquet", result: "removed" }]);
});

test.each([
  ["PUT file:///no/such/file @~ AUTO_COMPRESS = FALSE", /doesn't exist/],
  ["PUT file:///a.csv @%t AUTO_COMPRESS = FALSE", /has named stages, and the user stage/],
  [`COPY INTO t FROM (SELECT $1:n FROM @~) ${OPTIONS} ON_ERROR = CONTINUE`, /ON_ERROR = CONTINUE/],
  ["COPY INTO t FROM (SELECT $1:n FROM @~) FILE_FORMAT = (TYPE = AVRO)", /the value AVRO/],
])("%s is refused", async (statement, message) => {
  await expect(run(statement)).rejects.toThrow(message);
});
