import { type DataType, formatDataType, parseDataType } from "../../syntax/data-types";

/** A type as people write it: without its sizes, where those are the default ones. */
export function shortType(type: DataType): string {
  const full = formatDataType(type);
  return full === formatDataType(parseDataType(type.kind)) ? type.kind : full;
}
