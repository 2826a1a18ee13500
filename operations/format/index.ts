export { formatJson, jsonRows, jsonValue, RawJson } from "./json";
export { formatResult, formatTable, type TableCell } from "./table";
export { count, duration, escapeControls, excerpt, indent, listNames, oneLine, shortened, unmistakable } from "./text";
