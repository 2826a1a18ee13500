import { createReadStream } from "node:fs";
import { isSemiStructured } from "../../syntax/data-types";
import { messageOf } from "../errors";
import { readText, unmarkedEncoding } from "./encoding";
import { matchHeaders, placeColumns } from "./headers";
import { type FileColumn, FileError, type FileTable, shown } from "./table";
import type { Row, Workspace } from "./workspace";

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

function checkObject(json: string, line: number): void {
  const fix = "JSON lines has one whole object on each line; `jq -c '.[]'` makes it from an array.";
  if (!json.trimStart().startsWith("{"))
    throw new FileError(`line ${line} is not a JSON object: ${shown(json)}. ${fix}`);
  try {
    JSON.parse(json);
  } catch (error) {
    throw new FileError(`line ${line} is not valid JSON (${messageOf(error)}): ${shown(json)}. ${fix}`);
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

/** A key that a row lacks is null. One that every row lacks is a missing column. */
export async function readJsonLines(
  path: string,
  encoding: string | undefined,
  columns: readonly FileColumn[],
  workspace: Workspace,
): Promise<FileTable> {
  const text = readText(path, encoding ?? (await unmarkedEncoding(createReadStream(path))));
  const places = new Map<string, number>();
  const placeOf = (key: string): number => {
    const place = places.get(key) ?? matchHeaders([key], columns).findIndex((found) => found.length > 0);
    if (place >= 0 || places.size < 10_000) places.set(key, place);
    return place;
  };
  async function* rows(): AsyncGenerator<Row> {
    let line = 0;
    for await (const json of linesOf(text)) {
      line++;
      if (json.trim() === "") continue;
      checkObject(json, line);
      const fields = new Map<number, string>();
      for (const [key, value] of membersOf(json).filter(([name]) => placeOf(name) >= 0)) {
        if (fields.has(placeOf(key))) throw new FileError(`line ${line} has the key ${shown(key)} twice. Remove one.`);
        fields.set(placeOf(key), value);
      }
      yield { line, fields: columns.map((column, place) => fieldOf(fields.get(place) ?? "null", column)) };
    }
  }
  const stored = await workspace.store(rows(), columns.length);
  const headers = [...new Map([...places].map(([key, place]) => [place < 0 ? key : place, key])).values()];
  placeColumns(headers, columns, "every line");
  return { ...stored, headers, impliesPoint: true };
}
