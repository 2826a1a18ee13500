/** As much of staged loading as `dv land` uses: the user stage, and Parquet files. All else is refused. */
import { basename, posix } from "node:path";
import type { Cursor } from "../../syntax/cursor";
import { notSupported } from "../account/errors";
import type { Executable, Extension } from "../account/extension";
import { numberColumn, tabulate } from "../account/results";
import { parseCopy } from "./copy";
import { readAddress, readLocation, readOptions, type StagedFile, stageOf } from "./user-stage";

function parsePut(cursor: Cursor): Executable {
  cursor.expect("PUT");
  const url = readAddress(cursor);
  if (!url.startsWith("file://")) throw cursor.error("PUT takes a path that starts with file://.");
  const source = url.slice("file://".length);
  const name = posix.join(readLocation(cursor), basename(source));
  const options = readOptions(cursor, { AUTO_COMPRESS: ["FALSE"], OVERWRITE: ["TRUE", "FALSE"] });
  cursor.expectEnd();
  if (!options.has("AUTO_COMPRESS")) throw notSupported("PUT without AUTO_COMPRESS = FALSE");
  return async ({ account }) => {
    const stage = stageOf(account);
    const isSkipped = stage.has(name) && options.get("OVERWRITE") !== "TRUE";
    if (!isSkipped) await stage.put(source, name);
    const file = (): string => basename(source);
    return tabulate({ source: file, target: file, status: () => (isSkipped ? "SKIPPED" : "UPLOADED") }, [[]]);
  };
}

function parseListing(cursor: Cursor): Executable {
  const removes = cursor.expectAny("LIST", "LS", "REMOVE", "RM").startsWith("R");
  const prefix = readLocation(cursor);
  cursor.expectEnd();
  return async ({ account }) => {
    const stage = stageOf(account);
    const files = stage.list(prefix);
    if (removes) await stage.remove(files);
    const name = (file: StagedFile): string => file.name;
    const items = files.map((file): [StagedFile] => [file]);
    return tabulate<[StagedFile]>(
      removes ? { name, result: () => "removed" } : { name, size: numberColumn(({ size }) => size) },
      items,
    );
  };
}

export const STAGES: Extension = {
  statements: [
    { starts: ["PUT"], parse: parsePut },
    { starts: ["LIST", "LS", "REMOVE", "RM"], parse: parseListing },
    { starts: ["COPY INTO"], parse: parseCopy },
  ],
  close: async (account) => stageOf(account).close(),
};
