// https://docs.snowflake.com/en/sql-reference/sql/use-secondary-roles
import { LocalAccount } from "../../local";
import { freshAccount } from "../support/account";
import { shop } from "../support/deployer";
import { scratchFolders } from "../support/dv";

const folderWith = scratchFolders();
const { sql, session } = freshAccount();

afterEach(() => jest.restoreAllMocks());

test("a secondary role reads, and does not create", async () => {
  await sql("CREATE TABLE t AS SELECT 1 AS a; CREATE ROLE low");
  const low = session({ role: "LOW" });
  await expect(low("SELECT a FROM t")).rejects.toThrow(/does not exist/);
  expect(await low("USE SECONDARY ROLES ALL; SELECT a FROM t")).toEqual([["1"]]);
  await expect(low("CREATE TABLE u (a INT)")).rejects.toThrow(/Insufficient privileges/);
  await expect(low("USE SECONDARY ROLES NONE; SELECT a FROM t")).rejects.toThrow(/does not exist/);
});

test("dv doctor and dv check --live fail a source that only a secondary role can read", async () => {
  const model = shop((edited) => (edited.sources.crm.table = "SRC.PUBLIC.CRM"));
  const folder = folderWith({ "vault.yaml": JSON.stringify(model) });
  await folder.rows(`CREATE DATABASE SRC; CREATE ROLE DEPLOYER; GRANT USAGE ON WAREHOUSE LOCAL_WH TO ROLE DEPLOYER;
    CREATE TABLE SRC.PUBLIC.CRM (no VARCHAR(20), name VARCHAR(20), tier VARCHAR, seen DATE)`);
  // As on Snowflake, each session starts with all the user's roles.
  const { connect } = LocalAccount.prototype;
  jest.spyOn(LocalAccount.prototype, "connect").mockImplementation(function (this: LocalAccount, options) {
    const connection = connect.call(this, { ...options, role: "DEPLOYER" });
    void connection.execute("USE SECONDARY ROLES ALL");
    return connection;
  });
  const sourceCheck = async () => {
    const { checks } = JSON.parse((await folder.dv("doctor", "--json")).stdout);
    return checks.find(({ name }: { name: string }) => name === "Source crm").status;
  };

  expect(await folder.rows("SELECT COUNT(*) FROM SRC.PUBLIC.CRM")).toEqual([[0]]);
  expect([await sourceCheck(), (await folder.dv("check", "--live")).status]).toEqual(["failed", 1]);
  await folder.rows(`GRANT USAGE ON DATABASE SRC TO ROLE DEPLOYER; GRANT USAGE ON SCHEMA SRC.PUBLIC TO ROLE DEPLOYER;
    GRANT SELECT ON TABLE SRC.PUBLIC.CRM TO ROLE DEPLOYER`);
  expect([await sourceCheck(), (await folder.dv("check", "--live")).status]).toEqual(["ok", 0]);
});
