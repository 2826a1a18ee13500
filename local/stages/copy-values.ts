/** What a COPY puts into each column. */
import type { Expression } from "../../syntax/ast";
import { isSemiStructured, VARIANT } from "../../syntax/data-types";
import { notSupported } from "../account/errors";
import type { Column } from "../account/objects";
import { translateExpression, type Environment } from "../query";
import { callFunction, cast, NULL, textLiteral, type Typed } from "../values";
import { FILE_NAME, type Copy } from "./copy-syntax";
import type { Format } from "./file-format";
import type { FileRows } from "./file-rows";

export interface Reading {
  readonly copy: Copy;
  readonly format: Format;
  readonly fileName: string;
  readonly rows: FileRows;
  readonly environment: Environment;
}

export function copiedValues(reading: Reading, columns: readonly Column[]): Typed[] {
  const { items, matchByName } = reading.copy;
  if (!items) {
    return columns.map((column, index) =>
      converted(reading, matchByName ? namesake(reading, column) : numbered(reading, index + 1), column),
    );
  }
  return items.map((item, index) => {
    const column = columns[index];
    if (item.kind !== "position" || !column) return transformed(reading, item);
    return converted(reading, numbered(reading, item.position), column);
  });
}

function numbered({ format, rows }: Reading, position: number): Typed {
  if (format.TYPE === "PARQUET") throw notSupported("a whole record of a Parquet file, in place of $1:name");
  return rows.field(position - 1);
}

function namesake({ copy, rows, fileName, environment }: Reading, { name }: Column): Typed {
  if (copy.nameColumns.includes(name)) return textLiteral(fileName);
  const fold = (text: string): string => (copy.matchByName === "CASE_SENSITIVE" ? text : text.toUpperCase());
  const found = (rows.names ?? []).flatMap((each, index) => (fold(each) === fold(name) ? rows.field(index) : []));
  return found.length > 1 ? callFunction("COALESCE", found, environment.values) : (found[0] ?? NULL);
}

/** A field that goes into its column as it is. */
function converted({ format, environment: { values } }: Reading, field: Typed, { type }: Column): Typed {
  if (format.TYPE !== "CSV" || field === NULL) return cast(field, type, values);
  if (isSemiStructured(type)) return cast(callFunction("PARSE_JSON", [field], values), type, values);
  const isTimestamp = type.kind.startsWith("TIMESTAMP");
  const model = type.kind === "DATE" ? format.DATE_FORMAT : isTimestamp ? format.TIMESTAMP_FORMAT : "AUTO";
  return model.toUpperCase() === "AUTO" ? field : callFunction(`TO_${type.kind}`, [field, textLiteral(model)], values);
}

/** Each field that the item reads becomes a variable. */
function transformed(reading: Reading, item: Expression): Typed {
  const { format, rows, fileName, environment } = reading;
  const fields: Typed[] = [];
  const variable = (value: Typed): Expression => ({ kind: "variable", sigil: ":", name: `${fields.push(value) - 1}` });
  const replaced = (node: Expression, isCast = false): Expression => {
    const name = format.TYPE === "PARQUET" ? fieldName(node) : undefined;
    if (name !== undefined) {
      const index = rows.names?.indexOf(name) ?? -1;
      const field = index < 0 ? NULL : rows.field(index);
      // It is a VARIANT, but one that is cast at once need never become one.
      return variable(isCast && index >= 0 ? field : cast(field, VARIANT, environment.values));
    }
    if (node.kind === "position") return variable(numbered(reading, node.position));
    if (node.kind === "column" && node.name === FILE_NAME) return variable(textLiteral(fileName));
    if (node.kind === "element") return { ...node, operand: replaced(node.operand) };
    if (node.kind === "cast") return { ...node, operand: replaced(node.operand, !node.try) };
    if (node.kind === "call") return { ...node, args: node.args.map((argument) => replaced(argument)) };
    if (node.kind === "literal") return node;
    throw notSupported(`a COPY transformation with more than fields, ${FILE_NAME}, literals, casts and functions`);
  };
  const lookUp = ({ name }: { readonly name: string }): Typed => fields[Number(name)] ?? NULL;
  return translateExpression(replaced(item), Object.assign(environment, { variable: lookUp }));
}

/** The name in `$1:name`. */
function fieldName(node: Expression): string | undefined {
  if (node.kind !== "element" || node.operand.kind !== "position" || node.operand.position !== 1) return undefined;
  return node.key.kind === "literal" ? node.key.value : undefined;
}
