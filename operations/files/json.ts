import { createReadStream } from "node:fs";
import { decode } from "iconv-lite";
import { isSemiStructured, VARIANT } from "../../syntax/data-types";
import { messageOf } from "../errors";
import { assumedEncodingWarnings, markedEncoding, readText, unmarkedEncoding } from "./encoding";
import { matchHeaders, placeColumns } from "./headers";
import { type FileColumn, FileError, type FileOptions, type FileTable, type OpenFile, shown } from "./table";
import type { Row, Workspace } from "./workspace";

const MOST_KEYS = 10_000;
const STRUCTURE = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],]/g;

/** The members of a valid JSON object, each value as it is written, since parsing a number would round it. */
function membersOf(json: string): [key: string, value: string][] {
  const members: [string, string][] = [];
  let [depth, valueStart] = [0, 0];
  let key: string | undefined;
  for (const { 0: token, index } of json.matchAll(STRUCTURE)) {
    if (depth === 1 && key === undefined && token.startsWith('"')) {
      [key, valueStart] = [JSON.parse(token) as string, json.indexOf(":", index + token.length) + 1];
    } else if (depth === 1 && key !== undefined && (token === "," || token === "}")) {
      members.push([key, json.slice(valueStart, index).trim()]);
      key = undefined;
    }
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
  }
  return members;
}

function checkObject(json: string, where: string): void {
  const fix = "The file must be an array of objects, or have one whole object on each line.";
  if (!json.trimStart().startsWith("{")) throw new FileError(`${where} is not a JSON object: ${shown(json)}. ${fix}`);
  try {
    JSON.parse(json);
  } catch (error) {
    throw new FileError(`${where} is not valid JSON (${messageOf(error)}): ${shown(json)}. ${fix}`);
  }
}

async function* linesOf(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let unfinished = "";
  for await (const piece of pieces) {
    const lines = piece.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
  yield unfinished;
}

function fieldOf(value: string, { type }: FileColumn): string | null {
  if (value === "null") return null;
  return value.startsWith('"') && !isSemiStructured(type) ? (JSON.parse(value) as string) : value;
}

/** An array of objects, or an object on each line. */
export class JsonFile implements OpenFile {
  private constructor(
    private readonly path: string,
    private readonly encoding: string,
    private readonly unit: "line" | "element",
    private readonly warnings: readonly string[],
  ) {}

  static async open(path: string, head: Buffer, options: FileOptions): Promise<JsonFile> {
    const encoding = options.encoding ?? markedEncoding(head) ?? (await unmarkedEncoding(createReadStream(path)));
    const unit = /^\s*\[/.test(decode(head, encoding)) ? "element" : "line";
    return new JsonFile(path, encoding, unit, assumedEncodingWarnings(encoding, head, options.encoding));
  }

  async describe(): ReturnType<OpenFile["describe"]> {
    const keys = new Map<string, { name: string; isNested: boolean }>();
    for await (const { members } of this.objects()) {
      for (const [name, value] of members) {
        const key = keys.get(name.toUpperCase()) ?? { name, isNested: false };
        key.isNested ||= /^[[{]/.test(value);
        keys.set(name.toUpperCase(), key);
      }
      if (keys.size > MOST_KEYS) throw new FileError(`it has more than ${MOST_KEYS} keys, which is the limit.`);
    }
    return [...keys.values()].map(({ name, isNested }) => ({ name, type: isNested ? VARIANT : undefined }));
  }

  /** A key that a row lacks is null. One that every row lacks is a missing column. */
  async read(columns: readonly FileColumn[], workspace: Workspace): Promise<FileTable> {
    const { unit, warnings } = this;
    const objects = this.objects();
    const places = new Map<string, number>();
    const placeOf = (key: string): number => {
      const place = places.get(key) ?? matchHeaders([key], columns).findIndex((found) => found.length > 0);
      if (place >= 0 || places.size < MOST_KEYS) places.set(key, place);
      return place;
    };
    let hasRows = false;
    async function* rows(): AsyncGenerator<Row> {
      for await (const { line, members } of objects) {
        const fields = new Map<number, string>();
        for (const [key, value] of members.filter(([name]) => placeOf(name) >= 0)) {
          if (fields.has(placeOf(key)))
            throw new FileError(`${unit} ${line} has the key ${shown(key)} twice. Remove one.`);
          fields.set(placeOf(key), value);
        }
        hasRows = true;
        yield { line, fields: columns.map((column, place) => fieldOf(fields.get(place) ?? "null", column)) };
      }
    }
    const stored = await workspace.store(rows(), columns.length, unit);
    const headers = [...new Map([...places].map(([key, place]) => [place < 0 ? key : place, key])).values()];
    if (hasRows || unit === "line") placeColumns(headers, columns, `every ${unit}`);
    return { ...stored, headers, warnings, impliesPoint: true };
  }

  private async *objects(): AsyncGenerator<{ line: number; members: [string, string][] }> {
    const { path, encoding, unit } = this;
    const texts =
      unit === "line"
        ? linesOf(readText(path, encoding))
        : (await import("./json-array")).elementsOf(readText(path, encoding, Infinity));
    let line = 0;
    for await (const json of texts) {
      line++;
      if (json.trim() === "") continue;
      checkObject(json, `${unit} ${line}`);
      yield { line, members: membersOf(json) };
    }
  }
}
