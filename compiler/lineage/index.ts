export { lineageOf } from "./build";
export { findColumns } from "./find";
export {
  columnId,
  type Dataset,
  dependants,
  type Direction,
  type Input,
  type LineageColumn,
  origins,
  trace,
} from "./graph";
export { lineageJson, traceJson, type TraceJson } from "./json";
export { openLineageEvents } from "./open-lineage";
