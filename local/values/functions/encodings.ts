import { BINARY, VARCHAR } from "../../../syntax/data-types";
import { binaryText, parseBinary } from "../binary";
import { routine } from "../routines";
import type { Typed } from "../typed";
import { argument, constant, define, type Definition, type Definitions, plain, textOrBytes } from "./definition";

const tryUtf8 = routine("utf8", (hex) => {
  const bytes = Buffer.from(hex, "hex");
  return Buffer.from(bytes.toString()).equals(bytes) ? bytes.toString() : null;
});

function decoders(format: string): Definitions {
  const entries = [false, true].flatMap((lenient): [string, Definition][] => {
    const name = `${lenient ? "TRY_" : ""}${format}_DECODE`;
    const bytes = (value: string): string => parseBinary(value, format, lenient);
    const utf8 = (value: string): string => binaryText(bytes(value), "UTF8");
    return [
      [`${name}_BINARY`, plain(["text"], BINARY, bytes)],
      [
        `${name}_STRING`,
        plain(["text"], VARCHAR, (value) => (lenient ? tryUtf8(`hex(${bytes(value)})`) : utf8(value))),
      ],
    ];
  });
  return Object.fromEntries(entries);
}

export const ENCODING_FUNCTIONS: Definitions = {
  ...decoders("HEX"),
  ...decoders("BASE64"),
  HEX_ENCODE: define(1, 2, (call, value, letterCase?: Typed) => {
    const hex = `hex(${textOrBytes(call, value)})`;
    return { sql: letterCase && constant(call, letterCase) === "0" ? `lower(${hex})` : hex, type: VARCHAR };
  }),
  BASE64_ENCODE: define(1, 1, (call, value) => {
    const bytes = value.type.kind === "BINARY" ? value.sql : `encode(${argument(call, value, "text")})`;
    return { sql: binaryText(bytes, "BASE64"), type: VARCHAR };
  }),
};
