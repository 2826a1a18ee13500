import type { Cursor } from "../../syntax/cursor";
import { parseName } from "../../syntax/parse";
import type { Path } from "../account/catalog";
import { notSupported } from "../account/errors";
import type { LocalSession } from "../account/session";
import { folderOf } from "./folders";
import { STAGE } from "./objects";

export interface Location {
  /** Left out for the user stage, `@~`. */
  readonly stage?: Path;
  readonly prefix: string;
}

/** The address of a file or of a place in a stage, with or without quotes. */
export function readAddress(cursor: Cursor): string {
  return cursor.take(cursor.peek().kind === "string" ? "string" : "location");
}

export function readLocation(cursor: Cursor): Location {
  const address = readAddress(cursor);
  const [, name, prefix = ""] = /^@((?:"[^"]*"|[^"/%])+)(?:\/(.*))?$/s.exec(address) ?? [];
  if (name === undefined) throw notSupported(`the location ${address}: it has named stages, and the user stage @~`);
  return { stage: name === "~" ? undefined : parseName(name), prefix };
}

export function openStage(session: LocalSession, { stage }: Location, privilege: "READ" | "WRITE"): string {
  const found = stage && session.require(STAGE, stage);
  if (found) session.requirePrivilege(privilege, found);
  return folderOf(session.account, found?.path);
}

/** As results show a file: after its stage's name, in lower case. */
export function shownName({ stage }: Location, name: string): string {
  return stage ? `${stage.at(-1)?.toLowerCase()}/${name}` : name;
}

/** Reads the value of an option that may have only some of Snowflake's. */
export function readChoice(cursor: Cursor, name: string, allowed: readonly string[] = []): string {
  const value = cursor.next().value.toUpperCase();
  if (!allowed.includes(value)) throw notSupported(`the option ${name} = ${value}`);
  return value;
}
