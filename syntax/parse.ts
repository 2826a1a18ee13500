import type { Expression, Query } from "./ast";
import { parseWhole } from "./cursor";
import { readExpression } from "./grammar/expressions";
import { readQuery } from "./grammar/queries";

// A `read…` function goes on from a cursor, and stops at the first token that is not its own.
export { atDml, readDml } from "./grammar/dml";
export { readExpression } from "./grammar/expressions";
export { readObjectName } from "./grammar/names";
export { atQuery } from "./grammar/lookahead";
export { readQuery } from "./grammar/queries";

export const parseExpression = (text: string): Expression => parseWhole(text, readExpression);
export const parseQuery = (text: string): Query => parseWhole(text, readQuery);

/** The parts of a dotted name, such as the text given to `IDENTIFIER`. */
export const parseName = (text: string): string[] => parseWhole(text, (cursor) => cursor.name());
