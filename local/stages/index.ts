/** Stages, file formats, and loading tables from them. */
import { basename, posix } from "node:path";
import type { Cursor } from "../../syntax/cursor";
import { notSupported } from "../account/errors";
import type { Executable, Extension } from "../account/extension";
import { numberColumn, tabulate } from "../account/results";
import type { LocalSession } from "../account/session";
import { parseCopy } from "./copy";
import { closeFolders, listFiles, putFile, removeFiles, type StagedFile } from "./folders";
import { openStage, readAddress, readChoice, readLocation, shownName } from "./locations";
import { FILE_FORMAT, OBJECT_STATEMENTS, STAGE } from "./objects";

const PUT_OPTIONS: Readonly<Record<string, readonly string[]>> = {
  AUTO_COMPRESS: ["FALSE"],
  OVERWRITE: ["TRUE", "FALSE"],
};

function parsePut(cursor: Cursor): Executable<LocalSession> {
  cursor.expect("PUT");
  const url = readAddress(cursor);
  if (!url.startsWith("file://")) throw cursor.error("PUT takes a path that starts with file://.");
  const source = url.slice("file://".length);
  const location = readLocation(cursor);
  const name = posix.join(location.prefix, basename(source));
  const options = new Map<string, string>();
  while (cursor.peek().kind === "word") {
    const option = cursor.next().value;
    cursor.expect("=");
    options.set(option, readChoice(cursor, option, PUT_OPTIONS[option]));
    cursor.accept(",");
  }
  cursor.expectEnd();
  if (!options.has("AUTO_COMPRESS")) throw notSupported("PUT without AUTO_COMPRESS = FALSE");
  return async (session) => {
    const folder = openStage(session, location, "WRITE");
    const isThere = (await listFiles(folder, name)).some((file) => file.name === name);
    const isSkipped = isThere && options.get("OVERWRITE") !== "TRUE";
    if (!isSkipped) await putFile(source, folder, name);
    const file = (): string => basename(source);
    return tabulate({ source: file, target: file, status: () => (isSkipped ? "SKIPPED" : "UPLOADED") }, [[]]);
  };
}

function parseListing(cursor: Cursor): Executable<LocalSession> {
  const removes = cursor.expectAny("LIST", "LS", "REMOVE", "RM").startsWith("R");
  const location = readLocation(cursor);
  cursor.expectEnd();
  return async (session) => {
    const files = await listFiles(openStage(session, location, removes ? "WRITE" : "READ"), location.prefix);
    if (removes) await removeFiles(files);
    const name = (file: StagedFile): string => shownName(location, file.name);
    const items = files.map((file): [StagedFile] => [file]);
    return tabulate<[StagedFile]>(
      removes ? { name, result: () => "removed" } : { name, size: numberColumn(({ size }) => size) },
      items,
    );
  };
}

export const STAGES: Extension = {
  kinds: [STAGE, FILE_FORMAT],
  statements: [
    ...OBJECT_STATEMENTS,
    { starts: ["PUT"], parse: parsePut },
    { starts: ["LIST", "LS", "REMOVE", "RM"], parse: parseListing },
    { starts: ["COPY INTO"], parse: parseCopy },
  ],
  close: async (account) => closeFolders(account),
};
