/** Snowflake's types, conversions, operators and functions, as DuckDB SQL. */
export { cast, tryCast } from "./casts";
export { toCell } from "./cells";
export { assign, coerce, commonType, condition, unify } from "./coercion";
export { raise, toSqlError } from "./errors";
export { callFunction, functionKind, type FunctionKind } from "./functions/call";
export { jsonDocuments } from "./json/parse";
export { element } from "./json/paths";
export { binaryLiteral, booleanLiteral, fromCell, NULL, numberLiteral, textLiteral } from "./literals";
export { between, binary, type BinaryOperator, caseWhen, inList, isNull, like, unary } from "./operators";
export { checkParameter, PARAMETER_DEFAULTS } from "./parameters";
export { prepareDatabase } from "./routines";
export { flatten, type FlattenOptions, splitToTable, type TableFunction } from "./table-functions";
export { addInterval } from "./time/arithmetic";
export { comparable, sortKeys, storageType } from "./typed";
export type { CallClauses, SortKey, Typed, ValueContext, Window } from "./typed";
