/** Named stages and file formats, and the statements that make and drop them. */
import { mkdir } from "node:fs/promises";
import { readObjectName } from "../../syntax/parse";
import type { CatalogObject, ObjectKind } from "../account/catalog";
import { notSupported } from "../account/errors";
import type { Configurable } from "../account/objects";
import { status, tabulate } from "../account/results";
import { readSettings } from "../account/settings";
import { IDENTITY, showStatement } from "../account/show";
import { expectKind, pathOf, readCreateHead, type Handler } from "../account/statements/grammar";
import { COMMENT, create, define, dropStatement } from "../account/statements/lifecycle";
import { formatOf, readFormatOptions } from "./file-format";
import { folderOf } from "./folders";

export const STAGE: ObjectKind<CatalogObject> = { name: "STAGE", depth: 3 };
export const FILE_FORMAT: ObjectKind<Configurable> = { name: "FILE FORMAT", depth: 3 };

const createStage: Handler = {
  starts: ["CREATE STAGE"],
  ddl: true,
  parse(cursor) {
    const head = readCreateHead(cursor, STAGE);
    if (cursor.keyword(1) === "=" && !cursor.at("COMMENT")) {
      throw notSupported(`a stage with ${cursor.keyword()}: here a stage is a folder, and has no options`);
    }
    const { COMMENT: comment } = readSettings(cursor, COMMENT);
    return async (session, binds) => {
      const outcome = await create(session, binds, STAGE, { ...head, comment }, (stage, remove) =>
        define(session, { remove, put: [stage] }),
      );
      const folder = folderOf(session.account, session.qualify(STAGE, pathOf(head.name, session, binds)));
      await mkdir(folder, { recursive: true });
      return status(`${outcome.rows[0]?.[0]} Its files are those in ${folder}`);
    };
  },
};

const createFileFormat: Handler = {
  starts: ["CREATE FILE FORMAT"],
  ddl: true,
  parse(cursor) {
    const head = readCreateHead(cursor, FILE_FORMAT);
    const { COMMENT: comment, ...settings } = readFormatOptions(cursor, COMMENT);
    formatOf(settings);
    return (session, binds) =>
      create(session, binds, FILE_FORMAT, { ...head, comment }, (base, remove) => {
        const format: Configurable = { ...base, settings };
        return define(session, { remove, put: [format] });
      });
  },
};

const describeFileFormat: Handler = {
  starts: ["DESCRIBE FILE FORMAT"],
  parse(cursor) {
    cursor.next();
    expectKind(cursor, FILE_FORMAT);
    const name = readObjectName(cursor);
    return async (session, binds) => {
      const { settings } = session.require(FILE_FORMAT, pathOf(name, session, binds));
      return tabulate<[string, string]>(
        { property: (property) => property, property_value: (_property, value) => value },
        Object.entries(formatOf(settings)),
      );
    };
  },
};

export const OBJECT_STATEMENTS: readonly Handler[] = [
  createStage,
  createFileFormat,
  describeFileFormat,
  ...[STAGE, FILE_FORMAT].map(dropStatement),
  showStatement({
    starts: ["SHOW STAGES"],
    kind: STAGE,
    columns: { ...IDENTITY, url: ({ path }, { account }) => folderOf(account, path), comment: (each) => each.comment },
  }),
];
