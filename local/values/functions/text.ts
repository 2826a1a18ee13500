import { ARRAY, BINARY, BOOLEAN, VARCHAR } from "../../../syntax/data-types";
import { notSupported } from "../errors";
import { arrayOf, jsonString } from "../json/variant";
import { textLiteral } from "../literals";
import { concatenate, like } from "../operators";
import { routine } from "../routines";
import { bound, lambda, once, unlessNull } from "../../../common/duckdb-sql";
import type { Typed } from "../typed";
import {
  argument,
  constant,
  COUNT,
  define,
  type Definition,
  type Definitions,
  plain,
  reusing,
  textOrBinary,
} from "./definition";

const fullUpper = routine("upper", (value) => value.toUpperCase());
const fullLower = routine("lower", (value) => value.toLowerCase());

// DuckDB maps one character to one. Only text with a character that Unicode treats otherwise takes the slow way.
const EXPANDS_IN_UPPER = String.raw`[\x{149}\x{1F0}\x{390}\x{3B0}\x{587}\x{1E96}-\x{1E9A}\x{1F50}-\x{1FFC}\x{FB00}-\x{FB17}]`;

function upper(value: string): string {
  return `(CASE WHEN strlen(${value}) = length(${value}) THEN upper(${value})
    WHEN regexp_matches(${value}, '${EXPANDS_IN_UPPER}') THEN ${fullUpper(value)}
    ELSE upper(replace(${value}, 'ß', 'SS')) END)`;
}

function lower(value: string): string {
  return `(CASE WHEN regexp_matches(${value}, '[İΣ]') THEN ${fullLower(value)} ELSE lower(${value}) END)`;
}

const initcap = routine("initcap", (value, delimiters) => {
  const characters = [...value];
  const startsWord = (index: number): boolean => index === 0 || delimiters.includes(characters[index - 1] ?? "");
  return characters.map((letter, index) => (startsWord(index) ? letter.toUpperCase() : letter.toLowerCase())).join("");
});
const WORD_DELIMITERS = textLiteral(' \t\n\r\f\v!?@"^#$&~_,.:;+-*%/|\\[](){}<>').sql;

const tokenize = routine("tokenize", (value, delimiters) => {
  const separator = new RegExp(`[${delimiters.replace(/[\\\]^-]/g, "\\$&")}]`, "u");
  return JSON.stringify(value.split(separator).filter(Boolean));
});

const SOUNDS = ["AEIOUY", "BFPV", "CGJKQSXZ", "DT", "L", "MN", "R"];

const soundex = routine("soundex", (value) => {
  const [first = "0", ...rest] = value.toUpperCase().replace(/[^A-Z]/g, "");
  const codeOf = (letter: string): number => SOUNDS.findIndex((letters) => letters.includes(letter));
  const codes = [first, ...rest.filter((letter) => codeOf(letter) >= 0)].map(codeOf);
  const digits = codes.filter((code, index) => index > 0 && code > 0 && code !== codes[index - 1]);
  return `${first}${digits.join("")}000`.slice(0, 4);
});

/** Keeps the length of the first argument's type, for a function that cannot make text longer. */
function noLonger(definition: Definition): Definition {
  return define(definition.least, definition.most, (call, subject, ...rest) => {
    const result = definition.build(call, subject, ...rest);
    return subject.type.kind === result.type.kind ? { ...result, type: subject.type } : result;
  });
}

const padding = (name: string): Definition =>
  reusing(["text", "integer", "text?"], VARCHAR, (value, length, pad = "' '") => {
    const size = `CAST(greatest(${length}, 0) AS INTEGER)`;
    const padded = `CASE WHEN ${pad} = '' THEN left(${value}, ${size}) ELSE ${name}(${value}, ${size}, ${pad}) END`;
    return unlessNull([length], padded);
  });

const side = (name: string): Definition =>
  noLonger(
    textOrBinary(
      reusing(["text", "integer"], VARCHAR, (value, count) =>
        unlessNull([count], `${name}(${value}, greatest(${count}, 0))`),
      ),
      reusing(["binary", "integer"], BINARY, (value, count) =>
        unlessNull([count], `unhex(${name}(hex(${value}), 2 * greatest(${count}, 0)))`),
      ),
    ),
  );

/** `width` is the number of characters that stand for one position. */
function substring(value: string, start: string, length: string, width: number): string {
  const size = `length(${value}) // ${width}`;
  const skipped = `CASE WHEN ${start} < 0 THEN ${size} + ${start} WHEN ${start} = 0 THEN 0 ELSE ${start} - 1 END`;
  return `(CASE WHEN ${length} < 0 OR ${skipped} < 0 THEN left(${value}, 0)
    ELSE substring(${value}, (${skipped}) * ${width} + 1, ${length} * ${width}) END)`;
}

const TO_THE_END = "134217728";

function position(needle: string, value: string, start?: string): string {
  if (start === undefined) return `instr(${value}, ${needle})`;
  const found = `instr(substring(${value}, greatest(${start}, 1)), ${needle})`;
  return `(CASE WHEN ${found} = 0 THEN 0 ELSE ${found} + ${start} - 1 END)`;
}

export function splitText(value: string, separator: string): string {
  return unlessNull(
    [value, separator],
    `CASE WHEN ${separator} = '' THEN [${value}] ELSE string_split(${value}, ${separator}) END`,
  );
}

const COLLATIONS: Readonly<Record<string, string>> = { ci: "NOCASE", upper: "NOCASE", lower: "NOCASE", ai: "NOACCENT" };

const collate = define(2, 2, (call, value, specification) => {
  const specifiers = constant(call, specification).toLowerCase().split("-");
  const sql = argument(call, value, "text");
  const type = value.type.kind === "VARCHAR" ? value.type : VARCHAR;
  if (specifiers.every((specifier) => ["", "utf8", "bin"].includes(specifier))) return { sql, type };
  const known = specifiers.filter((specifier) => !["en", "en_us", "cs", "as"].includes(specifier));
  const names = known.map((specifier) => COLLATIONS[specifier]);
  if (names.length === 0 || names.includes(undefined)) throw notSupported(`the collation '${specifiers.join("-")}'`);
  return { sql: `(${sql} COLLATE ${names.join(".")})`, type };
});

const matching = (operator: "LIKE" | "ILIKE"): Definition =>
  define(2, 3, (call, value, pattern, escape?: Typed) => like(operator, value, pattern, call, escape));

export const TEXT_FUNCTIONS: Definitions = {
  UPPER: reusing(["text"], VARCHAR, upper),
  LOWER: reusing(["text"], VARCHAR, lower),
  INITCAP: plain(["text", "text?"], VARCHAR, (value, delimiters = WORD_DELIMITERS) => initcap(value, delimiters)),
  LPAD: padding("lpad"),
  RPAD: padding("rpad"),
  LEFT: side("left"),
  RIGHT: side("right"),
  "SUBSTR SUBSTRING": noLonger(
    textOrBinary(
      reusing(["text", "integer", "integer?"], VARCHAR, (value, start, length = TO_THE_END) =>
        substring(value, start, length, 1),
      ),
      reusing(
        ["binary", "integer", "integer?"],
        BINARY,
        (value, start, length = TO_THE_END) => `unhex(${substring(`hex(${value})`, start, length, 2)})`,
      ),
    ),
  ),
  "LENGTH LEN CHAR_LENGTH CHARACTER_LENGTH": textOrBinary(
    plain(["text"], COUNT, (value) => `length(${value})`),
    plain(["binary"], COUNT, (value) => `octet_length(${value})`),
  ),
  OCTET_LENGTH: textOrBinary(
    plain(["text"], COUNT, (value) => `strlen(${value})`),
    plain(["binary"], COUNT, (value) => `octet_length(${value})`),
  ),
  BIT_LENGTH: textOrBinary(
    plain(["text"], COUNT, (value) => `(8 * strlen(${value}))`),
    plain(["binary"], COUNT, (value) => `(8 * octet_length(${value}))`),
  ),
  RTRIMMED_LENGTH: plain(["text"], COUNT, (value) => `length(rtrim(${value}, ' '))`),
  CONCAT: define(1, Infinity, (call, ...values) => concatenate(call.name, values, call)),
  CONCAT_WS: define(2, Infinity, (call, separator, ...values) => {
    const join = (between: Typed, items: readonly Typed[]): Typed =>
      concatenate(call.name, items.flatMap((item) => [between, item]).slice(1), call);
    if (typeof separator.constant === "string" || separator.type.kind === "BINARY") return join(separator, values);
    const texts = [separator, ...values].map((value) => argument(call, value, "text"));
    return { sql: once(texts, (...names) => unlessNull(names, `concat_ws(${names.join(", ")})`)), type: VARCHAR };
  }),
  TRANSLATE: noLonger(
    plain(["text", "text", "text"], VARCHAR, (value, from, to) => `translate(${value}, ${from}, ${to})`),
  ),
  INSERT: reusing(
    ["text", "integer", "integer", "text"],
    VARCHAR,
    (value, start, length, inserted) =>
      `(left(${value}, ${start} - 1) || ${inserted} || substring(${value}, ${start} + ${length}))`,
  ),
  REPEAT: plain(["text", "integer"], VARCHAR, (value, count) => `repeat(${value}, ${count})`),
  SPACE: plain(["integer"], VARCHAR, (count) => `repeat(' ', ${count})`),
  REVERSE: noLonger(
    plain(["text"], VARCHAR, (value) => `array_to_string(list_reverse(string_split(${value}, '')), '')`),
  ),
  "POSITION CHARINDEX": reusing(["text", "text", "integer?"], COUNT, position),
  CONTAINS: plain(["text", "text"], BOOLEAN, (value, part) => `contains(${value}, ${part})`),
  STARTSWITH: plain(["text", "text"], BOOLEAN, (value, part) => `starts_with(${value}, ${part})`),
  ENDSWITH: plain(["text", "text"], BOOLEAN, (value, part) => `ends_with(${value}, ${part})`),
  LIKE: matching("LIKE"),
  ILIKE: matching("ILIKE"),
  SPLIT: plain(["text", "text"], ARRAY, (...args) =>
    bound(args, (value, separator) => arrayOf(`list_transform(${splitText(value, separator)}, ${lambda(jsonString)})`)),
  ),
  SPLIT_PART: reusing(["text", "text", "integer"], VARCHAR, (value, separator, part) => {
    const found = `${splitText(value, separator)}[CASE WHEN ${part} = 0 THEN 1 ELSE ${part} END]`;
    return unlessNull([value, separator, part], `coalesce(${found}, '')`);
  }),
  STRTOK: plain(
    ["text", "text?", "integer?"],
    VARCHAR,
    (value, delimiters = "' '", part = "1") => `json_extract_string(${tokenize(value, delimiters)}, ${part} - 1)`,
  ),
  STRTOK_TO_ARRAY: plain(["text", "text?"], ARRAY, (value, delimiters = "' '") => tokenize(value, delimiters)),
  ASCII: reusing(
    ["text"],
    COUNT,
    (value) => `(CASE WHEN ${value} = '' THEN 0 ELSE CAST('0x' || left(hex(${value}), 2) AS INTEGER) END)`,
  ),
  UNICODE: plain(["text"], COUNT, (value) => `ascii(${value})`),
  "CHR CHAR": plain(["integer"], { kind: "VARCHAR", length: 1 }, (code) => `chr(CAST(${code} AS INTEGER))`),
  EDITDISTANCE: plain(["text", "text"], COUNT, (a, b) => `levenshtein(${a}, ${b})`),
  JAROWINKLER_SIMILARITY: plain(
    ["text", "text"],
    COUNT,
    (a, b) => `CAST(floor(100 * jaro_winkler_similarity(lower(${a}), lower(${b}))) AS INTEGER)`,
  ),
  SOUNDEX: plain(["text"], VARCHAR, soundex),
  COLLATE: collate,
};
