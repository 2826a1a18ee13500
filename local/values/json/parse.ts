import { dataError } from "../errors";
import { routine } from "../routines";
import { encode, isObject, MARK, SHORT_INTEGER, type Stored, TAGS, UNDEFINED } from "./stored";

const TOKEN = /\s*("[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|[\w.+$-]+|\S)/gs;
const DEEPEST = 1000;

const WORDS = new Map<string, Stored>([
  ["true", true],
  ["false", false],
  ["null", null],
  ["undefined", UNDEFINED],
  ["nan", `${MARK}${TAGS.FLOAT}NaN|nan`],
  ["infinity", `${MARK}${TAGS.FLOAT}Infinity|inf`],
  ["-infinity", `${MARK}${TAGS.FLOAT}-Infinity|-inf`],
]);

function fail(problem: string): never {
  throw dataError(`Error parsing JSON: ${problem}`, "100069");
}

function readNumber(token: string): Stored {
  const match = /^([+-]?)(?=\.?\d)0*(\d*)(?:\.(\d*?)0*)?(e[+-]?\d+)?$/i.exec(token);
  if (!match) fail(/^\w/.test(token) ? `unknown keyword "${token}"` : `misplaced ${token}`);
  const [, sign, whole = "", fraction = "", exponent] = match;
  if (exponent || whole.length + fraction.length > 38) {
    const shown = Number(token).toExponential(15);
    return `${MARK}${TAGS.FLOAT}${shown.replace(/e([+-])(\d)$/, "e$10$2")}|${Number(token)}`;
  }
  if (fraction === "" && whole.length <= SHORT_INTEGER) return Number(token);
  return `${MARK}${TAGS.NUMBER}${sign === "-" ? "-" : ""}${whole || "0"}${fraction && `.${fraction}`}`;
}

function readString(token: string): string {
  if (token.length < 2) fail("unterminated string");
  const inner = token.slice(1, -1);
  if (/[\n\r]/.test(inner)) fail("unterminated string");
  return inner.replace(/\\(?:u([\da-f]{4})|([bfnrt])|(.))/gis, (escape, hex?: string, control?: string, other = "") => {
    if (hex) return String.fromCharCode(parseInt(hex, 16));
    return control && /[a-z]/.test(control) ? (JSON.parse(`"${escape}"`) as string) : (control ?? other);
  });
}

/** Like Snowflake's, it takes single quotes, bare keys and gaps in arrays, and refuses a repeated key. */
class JsonReader {
  private position = 0;

  constructor(private readonly tokens: readonly string[]) {}

  document(): Stored {
    const value = this.value(0);
    return this.position < this.tokens.length ? fail("more than one document in the input") : value;
  }

  documents(): Stored[] {
    const values: Stored[] = [];
    while (this.position < this.tokens.length) values.push(this.value(0));
    return values;
  }

  private next(): string {
    return this.tokens[this.position++] ?? fail("incomplete value at the end of the input");
  }

  private accept(token: string): boolean {
    const found = this.tokens[this.position] === token;
    if (found) this.position++;
    return found;
  }

  private value(depth: number): Stored {
    if (depth > DEEPEST) fail("document is too deeply nested");
    const token = this.next();
    if (token === "[") return this.array(depth + 1);
    if (token === "{") return this.object(depth + 1);
    if (/^["']/.test(token)) return readString(token);
    const word = WORDS.get(token.toLowerCase());
    return word === undefined ? readNumber(token) : word;
  }

  private array(depth: number): Stored {
    const elements: Stored[] = [];
    if (this.accept("]")) return elements;
    do elements.push([",", "]"].includes(this.tokens[this.position] ?? "") ? UNDEFINED : this.value(depth));
    while (this.accept(","));
    return this.next() === "]" ? elements : fail("missing comma");
  }

  private object(depth: number): Stored {
    const members = new Map<string, Stored>();
    while (!this.accept("}")) {
      const token = this.next();
      if (!/^["'\w]/.test(token)) fail(`misplaced ${token}`);
      const key = /^["']/.test(token) ? readString(token) : token;
      if (members.has(key)) fail(`duplicate object attribute "${key}"`);
      if (this.next() !== ":") fail("missing colon");
      members.set(key, this.value(depth));
      if (!this.accept(",") && this.tokens[this.position] !== "}") fail("missing comma");
    }
    return Object.fromEntries(members);
  }
}

const tokensOf = (json: string): string[] => [...json.trimEnd().matchAll(TOKEN)].map(([, token = ""]) => token);

/** Gives values in their stored form. */
export interface JsonDocument {
  whole(): string;
  /** Undefined unless it is an object. */
  members(): Map<string, string> | undefined;
}

/** The documents of a file, one after another. `stripsArrays` takes each element of an outer array for one. */
export function jsonDocuments(json: string, stripsArrays: boolean): JsonDocument[] {
  const values = new JsonReader(tokensOf(json)).documents();
  return values
    .flatMap((value) => (stripsArrays && Array.isArray(value) ? value : [value]))
    .map((value) => ({
      whole: () => encode(value),
      members: () =>
        isObject(value) ? new Map(Object.entries(value).map(([key, member]) => [key, encode(member)])) : undefined,
    }));
}

/** JSON text in its stored form. Blank text is SQL's NULL. */
export function readJson(json: string): string | null {
  const tokens = tokensOf(json);
  return tokens.length === 0 ? null : encode(new JsonReader(tokens).document());
}

export const parseJson = routine("parse json", readJson);
