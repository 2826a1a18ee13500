import type { CatalogObject, ObjectKind } from "../catalog";
import { DESCRIBE_STATEMENTS } from "../metadata/describe";
import { keyListings } from "../metadata/keys";
import { showGrants, showFutureGrants } from "../metadata/show-grants";
import { SHOW_STATEMENTS } from "../metadata/show-objects";
import { showParameters } from "../metadata/show-parameters";
import { OWN_KINDS } from "../objects";
import { alterTable } from "./alter-table";
import { commentOn } from "./comments";
import { CONTAINER_STATEMENTS } from "./containers";
import { createTable } from "./create-table";
import { DATA_STATEMENTS } from "./data";
import { DYNAMIC_TABLE_STATEMENTS } from "./dynamic-tables";
import { FUNCTION_STATEMENTS } from "./functions";
import type { Handler } from "./grammar";
import { grantStatement } from "./grants";
import { dropStatement } from "./lifecycle";
import { SESSION_STATEMENTS } from "./sessions";
import { STREAM_STATEMENTS } from "./streams";
import { VIEW_STATEMENTS } from "./views";
import { WAREHOUSE_STATEMENTS } from "./warehouses";

/** Some statements take any kind of object, so they are given the extensions' kinds too. */
export function ownStatements(kinds: readonly ObjectKind<CatalogObject>[]): Handler[] {
  return [
    ...DATA_STATEMENTS,
    ...SESSION_STATEMENTS,
    ...CONTAINER_STATEMENTS,
    ...WAREHOUSE_STATEMENTS,
    createTable,
    alterTable,
    ...VIEW_STATEMENTS,
    ...STREAM_STATEMENTS,
    ...DYNAMIC_TABLE_STATEMENTS,
    ...FUNCTION_STATEMENTS,
    ...OWN_KINDS.map(dropStatement),
    commentOn(kinds),
    grantStatement(kinds),
    ...SHOW_STATEMENTS,
    ...DESCRIBE_STATEMENTS,
    ...keyListings,
    showGrants(kinds),
    showFutureGrants,
    showParameters(kinds),
  ];
}
