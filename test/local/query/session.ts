import type { Result } from "../../../syntax/connection";
import { runScript, sharedAccount } from "../../support/account";

export interface TestSession {
  /** The result of the last statement. */
  run(script: string): Promise<Result>;
  /** The same as text: values between commas, rows between bars. */
  show(script: string): Promise<string>;
}

/** One session for a test file, in a database that a script has filled. */
export function sessionWith(setUp: string): TestSession {
  const { connection } = sharedAccount(setUp).sql;
  const run = (script: string) => runScript(connection, script);
  return { run, show: async (script) => (await run(script)).rows.map((row) => row.map(String).join(",")).join(" | ") };
}

export const STAFF = `
  CREATE TABLE staff (id INT, name VARCHAR, dept INT, boss INT, pay NUMBER(6,2));
  INSERT INTO staff VALUES (1, 'Ann', 10, NULL, 30), (2, 'Bob', 10, 1, 20), (3, 'Cy', 20, 1, 10), (4, 'Di', NULL, 3, NULL);
  CREATE TABLE depts (dept INT, title VARCHAR);
  INSERT INTO depts VALUES (10, 'Sales'), (20, 'Plant'), (30, 'Legal');`;
