import { BOOLEAN, VARCHAR } from "../../syntax/data-types";
import { parseName } from "../../syntax/parse";
import { compilationError } from "./errors";
import type { SystemFunction, Value } from "./extension";
import { getDdl } from "./metadata/get-ddl";
import { STREAM } from "./objects";
import type { LocalSession } from "./session";
import { streamHasData } from "./stream-state";

function required(name: string, args: readonly Value[], index: number): string {
  const value = args[index]?.value;
  if (typeof value !== "string")
    throw compilationError(`not enough arguments for function [${name}]`, "000938", "22023");
  return value;
}

export const SYSTEM_FUNCTIONS: readonly SystemFunction<LocalSession>[] = [
  {
    name: "SYSTEM$STREAM_HAS_DATA",
    returns: BOOLEAN,
    async call(session, args) {
      const stream = session.require(STREAM, parseName(required(this.name, args, 0)));
      return String(await streamHasData(session.account, stream));
    },
  },
  {
    name: "GET_DDL",
    returns: VARCHAR,
    call(session, args) {
      return getDdl(
        session,
        required(this.name, args, 0),
        parseName(required(this.name, args, 1)),
        args[2]?.value === "true",
      );
    },
  },
];
