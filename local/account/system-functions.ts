import { BOOLEAN, INTEGER, VARCHAR } from "../../syntax/data-types";
import { parseName } from "../../syntax/parse";
import { compilationError, notSupported } from "./errors";
import type { SystemFunction, Value } from "./extension";
import { lastChangeToken } from "./last-change";
import { getDdl } from "./metadata/get-ddl";
import { isKind, isTemporary, STREAM } from "./objects";
import type { LocalSession } from "./session";
import { streamHasData } from "./stream-state";
import { Translation } from "./translation";

function required(name: string, args: readonly Value[], index: number): string {
  const value = args[index]?.value;
  if (typeof value !== "string")
    throw compilationError(`not enough arguments for function [${name}]`, "000938", "22023");
  return value;
}

/** A view's token is the latest of all that it reads. */
export const LAST_CHANGE_COMMIT_TIME: SystemFunction<LocalSession> = {
  name: "SYSTEM$LAST_CHANGE_COMMIT_TIME",
  returns: INTEGER,
  call(session, args) {
    const translation = new Translation(session);
    translation.environment.relation(parseName(required(this.name, args, 0)));
    const objects = [...translation.objects.values()];
    if (objects.length === 0 || objects.some((object) => isTemporary(object) || isKind(STREAM, object))) {
      throw notSupported(`${this.name} of anything but lasting tables and their views`);
    }
    const tokens = objects.map((object) => lastChangeToken(session.account.catalog, object));
    return String(tokens.reduce((latest, token) => (token > latest ? token : latest)));
  },
};

export const SYSTEM_FUNCTIONS: readonly SystemFunction<LocalSession>[] = [
  LAST_CHANGE_COMMIT_TIME,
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
