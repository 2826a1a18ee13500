export { formatJson, jsonRows, jsonValue, parseJson } from "./json";
export { formatResult, formatTable } from "./table";
export { count, duration, excerpt, indent, listNames, oneLine, shortened, unmistakable } from "./text";
