/** As much of staged loading as `dv land` uses: the user stage, and Parquet files. All else is refused. */
import { basename, posix } from "node:path";
import type { Cursor } from "../../syntax/cursor";
import { notSupported } from "../account/errors";
import type { Executable, Extension } from "../account/extension";
import { numberColumn, tabulate } from "../account/results";
import { parseCopy } from "./copy";
import { readAddress, readLocation, readOptions, type StagedFile, UserStage } from "./user-stage";

function parsePut(cursor: Cursor, stage: UserStage): Executable {
  cursor.expect("PUT");
  const url = readAddress(cursor);
  if (!url.startsWith("file://")) throw cursor.error("PUT takes a path that starts with file://.");
  const source = url.slice("file://".length);
  const name = posix.join(readLocation(cursor), basename(source));
  const options = readOptions(cursor, { AUTO_COMPRESS: ["FALSE"], OVERWRITE: ["TRUE", "FALSE"] });
  cursor.expectEnd();
  if (!options.has("AUTO_COMPRESS")) throw notSupported("PUT without AUTO_COMPRESS = FALSE");
  return async () => {
    const isSkipped = stage.has(name) && options.get("OVERWRITE") !== "TRUE";
    if (!isSkipped) await stage.put(source, name);
    const file = (): string => basename(source);
    return tabulate({ source: file, target: file, status: () => (isSkipped ? "SKIPPED" : "UPLOADED") }, [[]]);
  };
}

function parseListing(cursor: Cursor, stage: UserStage): Executable {
  const removes = cursor.expectAny("LIST", "LS", "REMOVE", "RM").startsWith("R");
  const prefix = readLocation(cursor);
  cursor.expectEnd();
  return async () => {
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

export function stages(): Extension {
  const stage = new UserStage();
  return {
    statements: [
      { starts: ["PUT"], parse: (cursor) => parsePut(cursor, stage) },
      { starts: ["LIST", "LS", "REMOVE", "RM"], parse: (cursor) => parseListing(cursor, stage) },
      { starts: ["COPY INTO"], parse: (cursor) => parseCopy(cursor, stage) },
    ],
    close: async () => stage.close(),
  };
}
