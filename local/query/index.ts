/** Binds Snowflake queries and DML by Snowflake's rules, and writes them in DuckDB's dialect. */
export { translateDml } from "./dml";
export { INSERTED, translateInsert } from "./inserts";
export type * from "./environment";
export { type Feature, incrementalObstacle, streamObstacle } from "./features";
export { translateExpression, translateQuery } from "./queries";
export { resolveObjectName } from "./scope";
export { byParameter } from "./table-functions";
