import type { ResourceType } from "../resource";
import { accountRole } from "./account-role";
import { database } from "./database";
import { dynamicTable } from "./dynamic-table";
import { execute } from "./execute";
import { grantPrivilegesToAccountRole } from "./grant";
import { grantAccountRole } from "./grant-role";
import { schema } from "./schema";
import { streamOnTable, streamOnView } from "./stream";
import { table } from "./table";
import { task } from "./task";
import { view } from "./view";
import { warehouse } from "./warehouse";

const TYPES = {
  "snowflake:index/accountRole:AccountRole": accountRole,
  "snowflake:index/database:Database": database,
  "snowflake:index/dynamicTable:DynamicTable": dynamicTable,
  "snowflake:index/execute:Execute": execute,
  "snowflake:index/grantAccountRole:GrantAccountRole": grantAccountRole,
  "snowflake:index/grantPrivilegesToAccountRole:GrantPrivilegesToAccountRole": grantPrivilegesToAccountRole,
  "snowflake:index/schema:Schema": schema,
  "snowflake:index/streamOnTable:StreamOnTable": streamOnTable,
  "snowflake:index/streamOnView:StreamOnView": streamOnView,
  "snowflake:index/table:Table": table,
  "snowflake:index/task:Task": task,
  "snowflake:index/view:View": view,
  "snowflake:index/warehouse:Warehouse": warehouse,
};

/** By Pulumi's type token. Each type's own schema has checked the properties that it is later handed. */
export const RESOURCE_TYPES = new Map(Object.entries(TYPES)) as unknown as ReadonlyMap<string, ResourceType>;
